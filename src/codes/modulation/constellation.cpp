#include "codes/modulation/constellation.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

#include "codes/code_model.hpp"
#include "codes/standards/dvb/dvb_modes.hpp"
#include "core/letter_case.hpp"

namespace parifold {
namespace {

// The label of one axis, from every second bit of a symbol's.
unsigned label_of_axis(unsigned label, unsigned bits, unsigned axis) {
  unsigned of_axis = 0;
  for (unsigned bit = axis; bit < bits; bit += 2)
    of_axis = 2 * of_axis + (label >> (bits - 1 - bit) & 1);
  return of_axis;
}

// Empty unless both axes have the same levels, and take the bits in turn.
std::vector<SignalPoint> levels_of_an_axis(const Points& points, unsigned bits) {
  if (bits % 2 != 0) return {};
  std::vector<SignalPoint> levels(std::size_t{1} << bits / 2);
  for (unsigned label = 0; label < points.size(); ++label)
    levels[label_of_axis(label, bits, 0)] = {points[label].real(), 0};
  for (unsigned label = 0; label < points.size(); ++label) {
    const std::complex rebuilt(levels[label_of_axis(label, bits, 0)].re,
                               levels[label_of_axis(label, bits, 1)].re);
    if (std::abs(points[label] - rebuilt) > 1e-6F) return {};
  }
  return levels;
}

void check_points(std::span<const std::complex<float>> points) {
  if (points.size() < 2 || points.size() > 1U << MOST_SYMBOL_BITS ||
      !std::has_single_bit(points.size()))
    refuse("a constellation has 2, 4, 8 ... or 1024 points, not {}", points.size());
  for (std::size_t label = 0; label < points.size(); ++label) {
    if (!std::isfinite(std::abs(points[label])))
      refuse("point {} of the constellation is not a finite number", label);
    const auto twin = std::ranges::find(points, points[label]) - points.begin();
    if (static_cast<std::size_t>(twin) != label)
      refuse("points {} and {} of the constellation are the same", twin, label);
  }
}

const std::vector<Constellation>& general_constellations() {
  static const std::vector<Constellation> all = [] {
    const Points diagonal = {{1, 1}, {-1, -1}};
    std::vector list = {ConstellationAccess::make("diagonal-bpsk", diagonal)};
    for (unsigned bits = 2; bits <= MOST_SYMBOL_BITS; bits += 2)
      list.push_back(ConstellationAccess::make(bits == 2 ? "qpsk" : fmt::format("{}qam", 1 << bits),
                                               square_qam(bits, false)));
    list.push_back(ConstellationAccess::make("bpsk", {1, -1}));
    list.push_back(ConstellationAccess::make("pi2-bpsk", diagonal, SymbolTwist::turns_odd));
    return list;
  }();
  return all;
}

}  // namespace

Constellation ConstellationAccess::make(std::string name, Points points, SymbolTwist twist) {
  double energy = 0;
  for (const std::complex<double> point : points) energy += std::norm(point);
  const double gain = std::sqrt(static_cast<double>(points.size()) / energy);
  for (auto& point : points) point = std::complex<float>(std::complex<double>(point) * gain);
  if (name.empty())
    name = fmt::format("points-{:016x}", XXH64(points.data(), std::span(points).size_bytes(), 0));

  const auto bits = static_cast<unsigned>(std::countr_zero(points.size()));
  std::vector<SignalPoint> levels = levels_of_an_axis(points, bits);
  const Mapping mapping{.bits = bits,
                        .axes = levels.empty() ? 1U : 2U,
                        .turns_odd = twist == SymbolTwist::turns_odd,
                        .delays_q = twist == SymbolTwist::delays_q,
                        .has_origin = std::ranges::count(points, 0.0F) != 0};
  ConstellationModel model{std::move(name), mapping, std::move(points), std::move(levels)};
  if (mapping.axes == 1)
    model.candidates.assign(model.signal_points().begin(), model.signal_points().end());
  Constellation constellation;
  constellation.model_ = std::make_shared<const ConstellationModel>(std::move(model));
  return constellation;
}

Constellation::Constellation(std::span<const std::complex<float>> points) {
  check_points(points);
  *this = ConstellationAccess::make({}, {points.begin(), points.end()});
}

Constellation Constellation::named(std::string_view name) {
  const auto& general = general_constellations();
  const auto found = std::ranges::find(general, in_lower_case(name), &Constellation::name);
  if (found != general.end()) return *found;
  if (const Constellation* const of_dvb = dvb::constellation_named(name)) return *of_dvb;
  refuse(
      "there is no modulation '{}'; there are bpsk, pi2-bpsk, qpsk, 8psk, 16qam, 64qam, 256qam and "
      "1024qam, and DVB-S2's by their MODCOD, such as 16apsk-3/4",
      name);
}

const std::string& Constellation::name() const { return model_->name; }
unsigned Constellation::bits() const { return model_->mapping.bits; }
std::span<const std::complex<float>> Constellation::points() const { return model_->points; }

Points square_qam(unsigned bits, bool zero_is_outer) {
  const auto level_of = [&](unsigned label) {
    int size = 1;
    for (unsigned i = 1; i < bits / 2; ++i)
      size = (1 << i) + (((label >> (i - 1) & 1) != 0) != zero_is_outer ? size : -size);
    return static_cast<float>(label >> (bits / 2 - 1) != 0 ? -size : size);
  };
  Points points;
  for (unsigned label = 0; label < 1U << bits; ++label)
    points.emplace_back(level_of(label_of_axis(label, bits, 0)),
                        level_of(label_of_axis(label, bits, 1)));
  return points;
}

const Constellation& constellation_of_3gpp(unsigned qm, bool is_nr) {
  return qm == 1 && is_nr ? general_constellations().back() : general_constellations()[qm / 2];
}

const Constellation& constellation_for(const CodeModel& code,
                                       const std::optional<Constellation>& given) {
  const Constellation* const own = code.constellation();
  static const Constellation bpsk = Constellation::named("bpsk");
  if (!given && code.framing().standard == Framing::Standard::ccsds) return bpsk;
  if (!given && own == nullptr)
    refuse("{}: this name does not fix a constellation; for symbols, give the modulation",
           code.name());
  if (given && own != nullptr && given->bits() != own->bits())
    refuse("{}: its symbols have {} bits, but those of the modulation {} have {}", code.name(),
           own->bits(), given->name(), given->bits());
  return given ? *given : *own;
}

void map_bits(const Constellation& constellation, const std::uint8_t* packed, std::size_t sent,
              std::complex<float>* symbols) {
  const ConstellationModel& model = model_of(constellation);
  for (std::uint32_t i = 0, count = constellation.symbols(sent); i < count; ++i) {
    const auto [re, im] = mapped_symbol(model.mapping, model.signal_points().data(), packed,
                                        static_cast<std::uint32_t>(sent), i);
    symbols[i] = {re, im};
  }
}

}  // namespace parifold
