#include <fmt/core.h>

#include "code_summary.hpp"
#include "codes/code_model.hpp"
#include "commands.hpp"

namespace parifold::cli {
namespace {

// As in "0-3, 7, 9-12".
std::string ranges_text(std::span<const std::uint32_t> positions) {
  constexpr std::size_t kLongest = 2000;
  std::string text;
  for (std::size_t first = 0, last = 0; first < positions.size(); first = ++last) {
    if (text.size() > kLongest) return text + ", and more: --json has them all";
    while (last + 1 < positions.size() && positions[last + 1] == positions[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", positions[first]);
    if (last != first) text += fmt::format("-{}", positions[last]);
  }
  return text.empty() ? "none" : text;
}

void print_json(const Code& code, const Decoder& decoder) {
  Fields fields = code_fields(code);
  fields.insert(fields.end(), {{"device", decoder.device()}, {"kernel", decoder.kernel()}});
  if (const auto channel = code.model().intended_channel(); !channel.empty())
    fields.insert(fields.end(), {{"channel", std::string(channel)}});
  if (code.has_matrix()) {
    fields.insert(fields.end(), {{"leaked_bits", code.leaked_bits()},
                                 {"punctured_positions", code.punctured_positions()},
                                 {"shortened_positions", code.shortened_positions()}});
  }
  if (!code.k_is_bound()) {
    const auto positions = code.message_positions();
    fields.insert(fields.end(),
                  {{"message_positions", std::vector(positions.begin(), positions.end())}});
  }
  print_line(json_line(fields));
}

void print_text(const Code& code, const Decoder& decoder) {
  print_code(code);
  if (const auto channel = code.model().intended_channel(); !channel.empty())
    print_fact("made for", channel == "bsc" ? "the binary symmetric channel" : "the AWGN channel");
  print_fact("default kernel", fmt::format("{} on {}", decoder.kernel(), decoder.device()));
  if (!code.has_matrix()) return;
  print_fact("leaked bits", fmt::format("{} for each syndrome", code.leaked_bits()));
  print_fact("punctured positions", ranges_text(code.punctured_positions()));
  print_fact("shortened positions", ranges_text(code.shortened_positions()));
  print_fact("message positions", code.k_is_bound()
                                      ? "unknown, as there is no encoder: use syndrome decoding"
                                      : ranges_text(code.message_positions()));
}

}  // namespace

Status run(const InfoArguments& arguments) {
  const Code code = arguments.code.load();
  (arguments.json ? print_json : print_text)(code, Decoder(code));
  return Status::done;
}

}  // namespace parifold::cli
