#include "codes/construct/ensemble.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/bits.hpp"

namespace parifold {
namespace {

// With fewer columns, a base matrix strays from its ensemble. With more, its blocks get small.
constexpr std::size_t kLeastColumns = 1000;
constexpr std::size_t kMostColumns = 2400;

struct Size {
  std::size_t columns;
  std::size_t z;

  std::size_t distance_to(std::size_t n) const {
    return std::max(columns * z, n) - std::min(columns * z, n);
  }
};

std::size_t nearest_multiple(std::size_t total, std::size_t parts, std::size_t step) {
  return std::max<std::size_t>((2 * total + parts * step) / (2 * parts * step), 1) * step;
}

// The fewest block columns at which every kind has a whole number of blocks, or else 1.
std::size_t exact_unit(const Ensemble& ensemble) {
  const double total = total_share(ensemble.variables);
  for (std::size_t unit = 1; unit <= kMostColumns; ++unit) {
    const auto is_whole = [&](const NodeKind& kind) {
      const double count = kind.share * static_cast<double>(unit) / total;
      return std::abs(count - std::round(count)) < 1e-6;
    };
    if (std::ranges::all_of(ensemble.variables, is_whole) &&
        std::ranges::all_of(ensemble.checks, is_whole))
      return unit;
  }
  return 1;
}

// A block size of 64 or more is rounded to whole bytes.
Size nearest_size(std::size_t n, std::optional<std::uint32_t> z, std::size_t unit) {
  if (z || n < kMostColumns) return {nearest_multiple(n, z.value_or(1), unit), z.value_or(1)};
  Size best{0, 0};
  for (std::size_t columns = round_up(kLeastColumns, unit); columns <= kMostColumns;
       columns += unit) {
    const Size size{columns, nearest_multiple(n, columns, n / columns >= 64 ? 8 : 1)};
    if (size.distance_to(n) < best.distance_to(n)) best = size;
  }
  return best;
}

// Rounding the running total keeps the sum right.
void round_shares(std::vector<NodeKind>& kinds, double blocks, double total) {
  double share = 0;
  double rounded = 0;
  for (NodeKind& kind : kinds) {
    share += kind.share;
    kind.share = std::round(share * blocks / total) - rounded;
    rounded += kind.share;
  }
}

// A check with two variables of degree 1 would make a codeword of weight 2, and an edge needs some
// check to go to.
void add_missing_checks(Ensemble& blocks) {
  for (std::size_t type = 0; type < blocks.edge_types(); ++type) {
    double needed = std::min(total_sockets(blocks.variables, type), 1.0);
    double leaves = 0;
    for (const NodeKind& kind : blocks.variables)
      leaves += kind.degree() == 1 ? kind.share * kind.sockets_of(type) : 0;
    needed = std::max(needed, leaves);
    const auto kind = std::ranges::find_if(
        blocks.checks, [&](const NodeKind& check) { return check.sockets_of(type) != 0; });
    while (kind != blocks.checks.end() && total_sockets(blocks.checks, type) < needed)
      ++kind->share;
  }
}

}  // namespace

std::uint32_t NodeKind::degree() const { return std::reduce(sockets.begin(), sockets.end()); }

std::size_t Ensemble::edge_types() const {
  std::size_t types = 0;
  for (const auto* kinds : {&variables, &checks}) {
    for (const NodeKind& kind : *kinds) types = std::max(types, kind.sockets.size());
  }
  return types;
}

double Ensemble::rate() const {
  double sent = 0;
  for (const NodeKind& kind : variables) sent += kind.punctured ? 0 : kind.share;
  return (total_share(variables) - total_share(checks)) / sent;
}

double total_share(const std::vector<NodeKind>& kinds) {
  double total = 0;
  for (const NodeKind& kind : kinds) total += kind.share;
  return total;
}

double total_sockets(const std::vector<NodeKind>& kinds, std::size_t type) {
  double total = 0;
  for (const NodeKind& kind : kinds) total += kind.share * kind.sockets_of(type);
  return total;
}

BaseEnsemble base_for(const Ensemble& ensemble, std::size_t n, std::optional<std::uint32_t> z) {
  Size size = nearest_size(n, z, exact_unit(ensemble));
  // Exact shares are not worth a length that is a twentieth off.
  if (size.distance_to(n) > n / 20) size = nearest_size(n, z, 1);
  BaseEnsemble base{ensemble, static_cast<std::uint32_t>(size.z)};
  for (auto* kinds : {&base.blocks.variables, &base.blocks.checks})
    round_shares(*kinds, static_cast<double>(size.columns), total_share(ensemble.variables));
  add_missing_checks(base.blocks);
  return base;
}

}  // namespace parifold
