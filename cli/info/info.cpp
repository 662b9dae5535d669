#include <fmt/format.h>

#include "code_summary.hpp"
#include "codes/code_access.hpp"
#include "commands.hpp"
#include "core/positions_text.hpp"
#include "info/code_analysis.hpp"
#include "io/matrices/ensemble_file.hpp"
#include "open_decoder.hpp"

namespace parifold::cli {
namespace {

std::string ranges_text(std::span<const std::uint32_t> positions) {
  constexpr std::size_t kLongest = 2000;
  const std::string text = positions_text(positions, ", ", kLongest);
  if (text.size() >= kLongest) return text + ", and so on: --json lists them all";
  return text.empty() ? "none" : text;
}

void print_json(const Code& code, const Decoder& decoder, const Analysis& analysis) {
  Fields fields = code_fields(code);
  fields.push_back({"device", decoder.device()});
  fields.push_back({"kernel", decoder.kernel()});
  if (const auto channel = model_of(code).intended_channel(); !channel.empty())
    fields.push_back({"channel", std::string(channel)});
  if (code.has_matrix()) {
    fields.push_back({"leaked_bits", std::uint64_t{code.leaked_bits()}});
    fields.push_back({"punctured_positions", code.punctured_positions()});
    fields.push_back({"shortened_positions", code.shortened_positions()});
    const auto sent = model_of(code).sent_positions();
    fields.push_back({"sent_positions", std::vector(sent.begin(), sent.end())});
  }
  if (!code.k_is_bound()) {
    const auto positions = code.message_positions();
    fields.push_back({"message_positions", std::vector(positions.begin(), positions.end())});
  }
  fields.insert(fields.end(), analysis.fields.begin(), analysis.fields.end());
  print_line(json_line(fields));
}

void print_text(const Code& code, const Decoder& decoder) {
  print_code(code);
  if (const auto channel = model_of(code).intended_channel(); !channel.empty())
    print_fact("made for", channel == "bsc" ? "the binary symmetric channel" : "the AWGN channel");
  print_fact("default kernel", fmt::format("{} on {}", decoder.kernel(), decoder.device()));
  if (!code.has_matrix() || !code.priors().empty()) return;
  print_fact("leaked bits", fmt::format("{} for each syndrome", code.leaked_bits()));
  print_fact("punctured positions", ranges_text(code.punctured_positions()));
  print_fact("shortened positions", ranges_text(code.shortened_positions()));
  print_fact("sent positions", ranges_text(model_of(code).sent_positions()));
  print_fact("message positions", code.k_is_bound()
                                      ? "unknown, as there is no encoder: use syndrome decoding"
                                      : ranges_text(code.message_positions()));
}

void print_kernels(const Code& code, const InfoArguments& arguments) {
  for (const KernelInfo& kernel : list_kernels(code, arguments.decoder)) {
    const char* const verdict = kernel.is_default ? "default" : "can decode it";
    print_line(arguments.json
                   ? json_line({{"device", kernel.device},
                                {"kernel", kernel.name},
                                {"default", kernel.is_default},
                                {"objection", kernel.objection}})
                   : fmt::format("{:<11}{:<23}{}", kernel.device, kernel.name,
                                 kernel.objection.empty() ? verdict : "no: " + kernel.objection));
  }
}

}  // namespace

Status run(const InfoArguments& arguments) {
  Analysis analysis;
  if (arguments.code.name.ends_with(".ensemble")) {
    if (arguments.cycles || arguments.kernels)
      refuse("an ensemble has no cycles or kernels; build a matrix with make-code first");
    InputFile file(arguments.code.name);
    analysis.add_thresholds(read_ensemble(file), "ensemble");
    arguments.json ? print_line(json_line(analysis.fields)) : analysis.print();
    return Status::done;
  }
  const Code code = arguments.code.load();
  model_of(code).require_one_mode();
  if (arguments.kernels) {
    print_kernels(code, arguments);
    return Status::done;
  }
  const Decoder decoder = open_decoder(code, arguments.decoder);
  if (arguments.cycles) analysis.add_cycles(model_of(code).ldpc());
  if (arguments.thresholds) analysis.add_thresholds(model_of(code).ldpc());
  if (arguments.json) {
    print_json(code, decoder, analysis);
  } else {
    print_text(code, decoder);
    analysis.print();
  }
  return Status::done;
}

}  // namespace parifold::cli
