// DVB-S2, S2X and T2: EN 302 307-1 5.3.
#include <algorithm>
#include <map>

#include "codes/block_code.hpp"
#include "codes/code_name.hpp"
#include "codes/outer/bch.hpp"
#include "codes/standards/dvb/dvb_modes.hpp"
#include "codes/standards/standard_code.hpp"
#include "codes/standards/tables.hpp"

namespace parifold {
namespace {

constexpr std::uint32_t kGroup = 360;

// A table's first row.
struct Sizes {
  std::uint32_t n;
  std::uint32_t k;
  std::uint32_t k_bch;
  std::uint32_t t;

  explicit Sizes(const std::vector<int>& row) : n(row[0]), k(row[1]), k_bch(row[3]), t(row[4]) {}
};

StandardLdpc::Description describe(const NumberTable& table) {
  const Sizes sizes(table[0]);
  return {.matrix = QuasiCyclic::of_addresses(std::span(table).subspan(1), sizes.n, kGroup),
          .form = ParityForm::staircase,
          .correction = {.offset = static_cast<float>(table[0].back()) / 100},
          .adaptive_scale = adaptive_scale_at(static_cast<double>(sizes.k) / sizes.n),
          .iterations = 50};
}

const Bch& outer_code(const Sizes& sizes) {
  static std::mutex mutex;
  static std::map<std::pair<unsigned, unsigned>, Bch> codes;
  const unsigned m = sizes.n == 64800 ? 16 : sizes.n == 32400 ? 15 : 14;
  const std::lock_guard lock(mutex);
  return codes.try_emplace({m, sizes.t}, m, sizes.t).first->second;
}

// A code that S2X adds at a rate which S2 has too. All of them have n = 64800.
struct SecondCode {
  std::string_view s2_rate;
  std::string_view s2x_rate;
  std::string_view modes;
};

constexpr SecondCode kSecondCodes[] = {{"1/2", "90/180", "16APSK 1/2-L"},
                                       {"3/5", "18/30", "16APSK 3/5-L"},
                                       {"2/3", "20/30", "16APSK 2/3-L and 256APSK 2/3-L"},
                                       {"3/4", "135/180", "128APSK 3/4 and 256APSK 3/4"}};

// Such a rate must be written as its own family labels it, as its value does not tell the code.
void refuse_rate_of_two_codes(const Parameters& parameters, bool is_s2x) {
  for (const SecondCode& code : kSecondCodes) {
    const bool has_s2x_label = parameters.text("rate") == code.s2x_rate;
    if (!parameters.rate_equals(code.s2_rate) || has_s2x_label == is_s2x) continue;
    parameters.refuse_name(
        "rate {0} could be two different codes; write dvb-s2x:n=64800,rate={1} for {2}, or "
        "dvb-s2:n=64800,rate={0} for any other mode",
        code.s2_rate, code.s2x_rate, code.modes);
  }
}

// S2X's modes use S2's codes too, and `dvb-s2x:` does not have those.
void refuse_rate_of_s2(const Parameters& parameters, std::uint32_t n) {
  const std::string size = fmt::format("{} ", n);
  const auto has_the_rate = [&](std::string_view label) {
    return label.starts_with(size) && parameters.rate_equals(label.substr(size.size()));
  };
  if (std::ranges::any_of(table_labels("dvb_s2x"), has_the_rate)) return;
  // S2X names two short BPSK modes by the true rate of this code.
  const bool is_short_fifth = n == 16200 && parameters.rate_equals("1/5");
  for (const std::string_view label : table_labels("dvb_s2")) {
    if (is_short_fifth ? label != "16200 1/4" : !has_the_rate(label)) continue;
    parameters.refuse_name("the modes of this rate use a code of S2; write dvb-s2:n={},rate={}", n,
                           label.substr(size.size()));
  }
}

// A mode of S2X whose rate and bits in a symbol `dvb-s2:` could express, but not its interleaver.
struct OtherInterleaver {
  std::string_view s2_label;
  std::uint32_t qm;
  std::string_view mode;
  std::string_view code;
};

constexpr OtherInterleaver kOtherInterleavers[] = {
    {"64800 1/2", 4, "16APSK 1/2-L", "dvb-s2x:n=64800,rate=90/180"},
    {"64800 3/5", 4, "16APSK 3/5", "dvb-s2:n=64800,rate=3/5"},
    {"64800 2/3", 5, "32APSK 2/3-L", "dvb-s2:n=64800,rate=2/3"},
    {"16200 3/5", 4, "16APSK 3/5", "dvb-s2:n=16200,rate=3/5"},
    {"16200 2/3", 5, "32APSK 2/3", "dvb-s2:n=16200,rate=2/3"}};

std::string label_of(const Parameters& parameters, const std::string& file) {
  const std::uint32_t n = parameters.required("n", 0, ~0U);
  if (file != "dvb_t2" && n == 64800) refuse_rate_of_two_codes(parameters, file == "dvb_s2x");
  if (file == "dvb_s2x") refuse_rate_of_s2(parameters, n);
  return parameters.size_and_rate(table_labels(file));
}

// 5.3.3: written in columns and read in rows, from the last column for 8PSK at rate 3/5.
std::vector<std::uint32_t> sending_order(const Parameters& parameters, const std::string& file,
                                         const std::string& label, std::uint32_t n) {
  if (parameters.text("qm") && file != "dvb_s2")
    parameters.refuse_name(
        "qm= applies only to dvb-s2; for this standard's interleaver, name the mode with modcod=");
  const std::uint32_t qm = parameters.optional("qm", 2, 5).value_or(2);
  for (const OtherInterleaver& other : kOtherInterleavers) {
    if (other.s2_label != label || other.qm != qm) continue;
    parameters.refuse_name(
        "{} is a mode of S2X, whose interleaver is not S2's; name it with modcod=, or "
        "de-interleave "
        "its bits and write {} without qm=",
        other.mode, other.code);
  }
  const std::uint32_t columns = qm == 2 ? 1 : qm;
  const bool backward = qm == 3 && label.ends_with(" 3/5");
  std::vector<std::uint32_t> order(n);
  for (std::uint32_t i = 0; i < n; ++i)
    order[i] = (backward ? columns - 1 - i % columns : i % columns) * (n / columns) + i / columns;
  return order;
}

NumberTable table_of(const std::string& file, const std::string& label) {
  const NumberTable own = table_numbers(file, label);
  return own.empty() ? table_numbers("dvb_s2", label) : own;
}

const StandardLdpc& ldpc_of(const std::string& file, const std::string& label) {
  return standard_ldpc(file + " " + label, [&] { return describe(table_of(file, label)); });
}

std::shared_ptr<const CodeModel> dvb_code(const std::string& name, const std::string& file) {
  if (name.find("modcod") != std::string::npos)
    return file == "dvb_t2" ? dvb::t2_mode(name) : dvb::s2_mode(name);
  const Parameters parameters(name, {"n", "rate", "bch", "qm", "modcod"});
  const std::string label = label_of(parameters, file);
  auto [block, k_bch] = dvb::block_with_bch(file, label);
  std::vector<std::uint32_t> order = sending_order(parameters, file, label, block.variables);
  if (parameters.optional("bch", 0, 1).value_or(0) == 0)
    return std::make_shared<StandardCode>(name, *block.ldpc, std::move(order));

  block.sent = block.variables;
  block.order = SendingOrder(std::vector<std::uint16_t>(order.begin(), order.end()));
  if (std::ranges::is_sorted(order)) send_variables_from(0, block);
  return std::make_shared<BlockCode>(name, "",
                                     FrameLayout{.blocks = {block}, .message_bits = k_bch});
}

std::vector<ParameterHelp> with_modes(std::vector<ParameterHelp> help, bool of_t2) {
  std::ranges::move(dvb::help_on_modes(of_t2), std::back_inserter(help));
  return help;
}

}  // namespace

dvb::DvbBlock dvb::block_with_bch(const std::string& file, const std::string& label) {
  const Sizes sizes(table_of(file, label)[0]);
  CodeBlock block = block_of(ldpc_of(file, label));
  block.bch = &outer_code(sizes);
  block.fillers = sizes.k - sizes.k_bch - static_cast<std::uint32_t>(block.bch->parity_bits());
  return {block, sizes.k_bch};
}

std::vector<CodeFamily> dvb_families() {
  const ParameterHelp bch{"bch", "1 adds the outer BCH code (default: 0)"};
  const ParameterHelp qm{
      "qm", "bits per symbol; 3, 4 or 5 adds the bit interleaver (default: 2, which has none)"};
  return {
      {"dvb-s2", "DVB-S2 and S2X by MODCOD, or one of S2's codes by its rate",
       "dvb-s2:n=64800,rate=1/2", with_modes(sizes_and_rates("dvb_s2", {bch, qm}), false),
       [](const std::string& name) { return dvb_code(name, "dvb_s2"); }},
      {"dvb-s2x", "the codes that DVB-S2X adds to DVB-S2, without their interleavers",
       "dvb-s2x:n=64800,rate=13/45", sizes_and_rates("dvb_s2x", {bch}),
       [](const std::string& name) { return dvb_code(name, "dvb_s2x"); }},
      {"dvb-t2", "DVB-T2 by MODCOD, or one of its codes by its rate, without the interleaver",
       "dvb-t2:n=64800,rate=2/3", with_modes(sizes_and_rates("dvb_t2", {bch}), true),
       [](const std::string& name) { return dvb_code(name, "dvb_t2"); }},
  };
}

}  // namespace parifold
