#include "codes/standards/dvb/dvb_modes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numbers>
#include <numeric>

#include "codes/block_code.hpp"
#include "codes/modulation/constellation.hpp"
#include "codes/standards/lfsr.hpp"
#include "codes/standards/tables.hpp"
#include "core/letter_case.hpp"

namespace parifold::dvb {
namespace {

using Order = std::vector<std::uint16_t>;

constexpr std::uint32_t kNormalFrame = 64800;
constexpr std::uint32_t kSlot = 90;

// A line of dvb_modes.txt.
struct ModeLine {
  std::vector<std::string_view> words;

  std::string_view modcod() const { return words[0]; }
  std::string_view modulation() const { return modcod().substr(0, modcod().find('-')); }
  std::uint32_t number(std::size_t index) const { return std::stoul(std::string(words[index])); }
  std::uint32_t n() const { return number(1); }
};

enum S2Word : std::uint8_t {
  header = 2,
  family,
  rate,
  points,
  columns,
  shortened,
  period,
  punctured,
  spreading
};

std::vector<ModeLine> read_modes(std::string_view label) {
  std::vector<ModeLine> lines;
  for (auto& words : table_words("dvb_modes", label)) lines.push_back({std::move(words)});
  return lines;
}

const std::vector<ModeLine>& modes(bool of_t2) {
  static const std::array both = {read_modes("s2"), read_modes("t2")};
  return both[of_t2 ? 1 : 0];
}

bool is_vl_snr(const ModeLine& mode) { return mode.words.size() > spreading; }

// Operators write "16APSK 3/5-L".
std::string spelt_as_in_the_table(std::string_view modcod) {
  std::string text = in_lower_case(modcod);
  std::ranges::replace(text, ' ', '-');
  return text;
}

template <class Property>
auto distinct(const std::vector<ModeLine>& lines, Property property) {
  std::vector<std::invoke_result_t<Property, ModeLine>> values;
  for (const ModeLine& line : lines) {
    if (const auto value = std::invoke(property, line); std::ranges::count(values, value) == 0)
      values.push_back(value);
  }
  return values;
}

const ModeLine& mode_named(const Parameters& parameters, bool of_t2) {
  const std::string given = parameters.text("modcod").value_or("");
  const std::string modcod = spelt_as_in_the_table(given);
  const std::vector<ModeLine>& all = modes(of_t2);
  std::vector<ModeLine> alike;
  std::vector<ModeLine> named;
  for (const ModeLine& mode : all) {
    if (mode.modulation() == modcod.substr(0, modcod.find('-'))) alike.push_back(mode);
    if (mode.modcod() == modcod) named.push_back(mode);
  }
  if (alike.empty())
    parameters.refuse_name(
        "there is no MODCOD '{}'; one is written like qpsk-1/2, and starts with one of {}", given,
        fmt::join(distinct(all, &ModeLine::modulation), ", "));
  if (named.empty())
    parameters.refuse_name("there is no MODCOD '{}'; those of its modulation are {}", given,
                           fmt::join(distinct(alike, &ModeLine::modcod), ", "));
  const std::uint32_t n =
      parameters.optional("n", 0, ~0U).value_or(named.size() == 1 ? named[0].n() : kNormalFrame);
  const auto found = std::ranges::find_if(
      all, [&](const ModeLine& mode) { return mode.modcod() == modcod && mode.n() == n; });
  if (found == all.end())
    parameters.refuse_name("{} needs n={}", modcod,
                           fmt::join(distinct(named, &ModeLine::n), " or n="));
  return *found;
}

const Constellation& s2_constellation(std::string_view name) {
  static const auto all = [] {
    std::vector list = {Constellation::named("qpsk"), Constellation::named("pi2-bpsk")};
    for (const std::string_view label : table_labels("dvb_constellations")) {
      Points points;
      for (const auto& row : table_numbers("dvb_constellations", label)) {
        for (std::size_t i = 0; i < row.size(); i += 2) points.emplace_back(row[i], row[i + 1]);
      }
      list.push_back(ConstellationAccess::make(std::string(label), std::move(points)));
    }
    return list;
  }();
  return *std::ranges::find(all, name, &Constellation::name);
}

// EN 302 755 6.2.2 and 6.3.
const std::vector<Constellation>& t2_constellations() {
  static const auto all = [] {
    std::vector<Constellation> list;
    for (const auto& [bits, degrees] : {std::pair(2, 29.0), {4, 16.8}, {6, 8.6}, {8, 3.576334}}) {
      const std::string name = bits == 2 ? "t2-qpsk" : fmt::format("t2-{}qam", 1 << bits);
      Points points = square_qam(bits, true);
      list.push_back(ConstellationAccess::make(name, points));
      for (auto& point : points) point *= std::polar(1.0, degrees * std::numbers::pi / 180);
      list.push_back(ConstellationAccess::make(name + "-rotated", points, SymbolTwist::delays_q));
    }
    return list;
  }();
  return all;
}

Order all_variables(std::uint32_t n) {
  Order order(n);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void send_in_order(Order order, CodeBlock& block) {
  if (order.size() == block.variables && std::ranges::is_sorted(order))
    return send_variables_from(0, block);
  block.sent = static_cast<std::uint32_t>(order.size());
  block.order = SendingOrder(std::move(order));
}

std::shared_ptr<const CodeModel> mode_of(const std::string& name, CodeBlock block,
                                         std::uint32_t k_bch, const Constellation& constellation,
                                         const Framing& framing) {
  static const auto bb_scrambler = lfsr_sequence("000000111111011", {0, 1}, kNormalFrame);
  block.message_flips = bb_scrambler;
  const auto code = std::make_shared<BlockCode>(name, "",
                                                FrameLayout{.blocks = {block},
                                                            .message_bits = k_bch,
                                                            .constellation = &constellation,
                                                            .is_of_an_mcs = true});
  code->set_framing(framing);
  return code;
}

// EN 302 307-2 5.5.2.6.
void cut_for_vl_snr(const ModeLine& mode, DvbBlock& coded, Order& order) {
  CodeBlock& block = coded.block;
  coded.k_bch -= mode.number(shortened) - block.fillers;
  block.fillers = mode.number(shortened);
  const std::uint32_t step = mode.number(period);
  const std::uint32_t end = block.k + step * mode.number(punctured);
  std::erase_if(order, [&](std::uint32_t variable) {
    return variable < block.fillers ||
           (variable >= block.k && variable < end && (variable - block.k) % step == 0);
  });
}

Order interleaved(Order bits, std::string_view columns) {
  const std::size_t rows = ceil_div(bits.size(), columns.size());
  bits.resize(rows * columns.size(), SendingOrder::kPadding);
  Order order(bits.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    order[i] = bits[(columns[i % columns.size()] - '0') * rows + i / columns.size()];
  return order;
}

// EN 302 307-2 5.3.3: 128APSK fills its last slot with symbols of all ones.
void fill_last_slot(Order& order, CodeBlock& block) {
  constexpr std::size_t kInterleaved = 64806;
  constexpr std::size_t kWhole = 64890;
  static const auto ones = [] {
    std::vector<std::uint8_t> flips(ceil_div(kWhole, 8));
    for (std::size_t i = kInterleaved; i < kWhole; ++i) set_bit(flips.data(), i, true);
    return flips;
  }();
  if (order.size() != kInterleaved) return;
  order.resize(kWhole, SendingOrder::kPadding);
  block.sent_flips = ones;
}

// EN 302 755 6.1.3.
Order with_parity_interleaved(const CodeBlock& block) {
  constexpr std::uint32_t kGroup = 360;
  Order order = all_variables(block.variables);
  const std::uint32_t q = (block.variables - block.k) / kGroup;
  for (std::uint32_t i = 0; i < q * kGroup; ++i)
    order[block.k + i] = static_cast<std::uint16_t>(block.k + q * (i % kGroup) + i / kGroup);
  return order;
}

// EN 302 755 6.1.3 and 6.2.1.
Order twisted_and_demultiplexed(const Order& bits, const ModeLine& mode, unsigned cell_bits) {
  constexpr std::size_t kFirstPlace = 3;
  const NumberTable all = table_numbers("dvb_modes", "t2 twists");
  const auto line = std::ranges::find_if(all, [&](const std::vector<int>& numbers) {
    return std::cmp_equal(numbers[0], mode.n()) && std::cmp_equal(numbers[1], cell_bits);
  });
  if (line == all.end()) return bits;
  const auto twists = std::span(*line).subspan(2);
  const std::size_t rows = bits.size() / twists.size();
  Order order(bits.size());
  for (std::size_t column = 0; column < twists.size(); ++column) {
    const std::size_t place = mode.number(kFirstPlace + column);
    for (std::size_t row = 0; row < rows; ++row)
      order[(row + twists[column]) % rows * twists.size() + place] = bits[column * rows + row];
  }
  return order;
}

}  // namespace

std::shared_ptr<const CodeModel> s2_mode(const std::string& name) {
  constexpr std::uint32_t kLastSequence = (1 << 18) - 3;
  const bool is_any = in_lower_case(name).find("modcod=auto") != std::string::npos;
  const Parameters parameters = is_any ? Parameters(name, {"modcod", "gold"})
                                       : Parameters(name, {"modcod", "n", "pilots", "gold"});
  // The first mode stands in for all, as a decoder of one takes the others as jobs.
  const ModeLine& mode = is_any ? modes(false).front() : mode_named(parameters, false);
  DvbBlock coded = block_with_bch(std::string(mode.words[family]),
                                  fmt::format("{} {}", mode.n(), mode.words[rate]));
  CodeBlock& block = coded.block;
  Order order = all_variables(mode.n());
  if (is_vl_snr(mode)) cut_for_vl_snr(mode, coded, order);
  if (mode.words[columns] != "-") order = interleaved(std::move(order), mode.words[columns]);
  fill_last_slot(order, block);
  send_in_order(std::move(order), block);
  // Two laps of the buffer, in two columns, send each bit twice in a row.
  block.columns = is_vl_snr(mode) ? mode.number(spreading) : 1;
  block.sent *= block.columns;
  return mode_of(name, block, coded.k_bch, s2_constellation(mode.words[points]),
                 {.standard = Framing::Standard::dvb_s2,
                  .pls = mode.number(header) | parameters.optional("pilots", 0, 1).value_or(0),
                  .gold = parameters.optional("gold", 0, kLastSequence).value_or(0),
                  .has_any_mode = is_any});
}

std::shared_ptr<const CodeModel> t2_mode(const std::string& name) {
  const Parameters parameters(name, {"modcod", "n", "rotated"});
  const ModeLine& mode = mode_named(parameters, true);
  auto [block, k_bch] = block_with_bch(
      "dvb_t2", fmt::format("{} {}", mode.n(), mode.modcod().substr(mode.modulation().size() + 1)));
  const bool is_rotated = parameters.optional("rotated", 0, 1) == 1U;
  const Constellation& constellation =
      *constellation_named(fmt::format("t2-{}{}", mode.modulation(), is_rotated ? "-rotated" : ""));
  const Order bits = mode.number(2) != 0 ? with_parity_interleaved(block) : all_variables(mode.n());
  send_in_order(twisted_and_demultiplexed(bits, mode, constellation.bits()), block);
  return mode_of(name, block, k_bch, constellation, {.standard = Framing::Standard::dvb_t2});
}

std::vector<ParameterHelp> help_on_modes(bool of_t2) {
  std::vector<ParameterHelp> help;
  for (const std::uint32_t n : distinct(modes(of_t2), &ModeLine::n)) {
    std::vector<ModeLine> lines = modes(of_t2);
    std::erase_if(lines, [&](const ModeLine& mode) { return mode.n() != n; });
    help.emplace_back(fmt::format("n={},modcod", n),
                      fmt::format("{}", fmt::join(distinct(lines, &ModeLine::modcod), ", ")));
  }
  if (of_t2) {
    help.emplace_back("rotated", "with modcod, 1 rotates the constellation (default: 0)");
    return help;
  }
  help.emplace_back("modcod", "auto decodes a stream of PLFRAMEs in any modes");
  help.emplace_back("gold", "with modcod, the PL scrambling sequence (default: 0)");
  help.emplace_back("pilots", "with modcod, 1 makes encode --sync send pilots (default: 0)");
  return help;
}

const Constellation* constellation_named(std::string_view name) {
  const std::string wanted = spelt_as_in_the_table(name);
  for (const ModeLine& mode : modes(false)) {
    if (mode.modcod() == wanted || mode.words[points] == wanted)
      return &s2_constellation(mode.words[points]);
  }
  const auto found = std::ranges::find(t2_constellations(), wanted, &Constellation::name);
  return found != t2_constellations().end() ? &*found : nullptr;
}

const std::optional<SignalledMode>& mode_signalled_by(std::uint32_t pls) {
  static const auto all = [] {
    constexpr std::uint32_t kDummySlots = 36;
    std::array<std::optional<SignalledMode>, 256> table;
    std::fill_n(table.begin(), 4, SignalledMode{.name = {}, .symbols = kDummySlots * kSlot});
    for (const ModeLine& mode : modes(false)) {
      const std::uint32_t signalled = mode.number(header);
      if (is_vl_snr(mode)) {
        // Its two sets are as long as normal frames of QPSK and of 16APSK.
        table[signalled] = {{}, true, kNormalFrame / (signalled == 129 ? 2 : 4), true};
        continue;
      }
      const std::uint32_t bits = s2_constellation(mode.words[points]).bits();
      for (const std::uint32_t pilots : {0, 1})
        table[signalled | pilots] = {
            fmt::format("dvb-s2:modcod={},n={}", mode.modcod(), mode.n()), false,
            static_cast<std::uint32_t>(round_up(ceil_div(mode.n(), bits), kSlot)), pilots != 0};
    }
    return table;
  }();
  return all.at(pls);
}

}  // namespace parifold::dvb
