#include "codes/graph/row_order.hpp"

#include <algorithm>
#include <numeric>

namespace parifold {
namespace {

std::size_t rank_of(std::size_t degree, std::size_t punctured) {
  // The best for NR's graphs over all their rates, though it matters little.
  constexpr std::size_t kWait = 7;
  return degree + (punctured > 1 ? kWait : 0);
}

RowOrder by_rank(const std::vector<std::size_t>& ranks) {
  RowOrder order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return ranks[row]; });
  return order;
}

// Leaving out a matrix's last rows must not change the order of the others, which NR relies on. So
// it is always the first row that fits which moves up.
void pair_equals(const QuasiCyclic& matrix, const std::vector<std::size_t>& ranks,
                 RowOrder& order) {
  std::vector<bool> is_used(matrix.columns);
  const auto fits = [&](std::uint32_t row) {
    return std::ranges::none_of(
        matrix.rows[row], [&](const Circulant& circulant) { return is_used[circulant.column]; });
  };
  for (auto next = order.begin(); next != order.end(); ++next) {
    const auto end = std::find_if(next, order.end(),
                                  [&](std::uint32_t row) { return ranks[row] != ranks[*next]; });
    const bool is_first_of_its_rank = next == order.begin() || ranks[next[-1]] != ranks[*next];
    const auto found = is_first_of_its_rank ? end : std::find_if(next, end, fits);
    if (found != end) {
      std::rotate(next, found, found + 1);
    } else {
      is_used.assign(matrix.columns, false);
    }
    for (const Circulant& circulant : matrix.rows[*next]) is_used[circulant.column] = true;
  }
}

}  // namespace

RowOrder order_rows(const SparseMatrix& matrix, std::span<const std::uint32_t> punctured) {
  std::vector<bool> is_punctured(matrix.columns());
  for (const std::uint32_t variable : punctured) is_punctured[variable] = true;
  std::vector<std::size_t> ranks(matrix.rows());
  for (std::size_t row = 0; row < ranks.size() && !punctured.empty(); ++row) {
    const auto count = std::ranges::count_if(
        matrix.row(row), [&](std::uint32_t variable) { return is_punctured[variable]; });
    ranks[row] = rank_of(matrix.row(row).size(), static_cast<std::size_t>(count));
  }
  return by_rank(ranks);
}

// A block column counts as punctured if most of it is.
RowOrder order_rows(const QuasiCyclic& matrix, std::span<const std::uint32_t> punctured) {
  std::vector<std::uint32_t> in_column(matrix.columns);
  for (const std::uint32_t variable : punctured) ++in_column[matrix.index_of(variable) / matrix.z];
  const auto is_most = [&](std::uint32_t count) { return 2 * count > matrix.z; };
  std::vector<std::size_t> ranks(matrix.rows.size());
  if (std::ranges::none_of(in_column, is_most)) return by_rank(ranks);
  for (std::size_t row = 0; row < ranks.size(); ++row) {
    const auto count = std::ranges::count_if(
        matrix.rows[row], is_most,
        [&](const Circulant& circulant) { return in_column[circulant.column]; });
    ranks[row] = rank_of(matrix.rows[row].size(), static_cast<std::size_t>(count));
  }
  RowOrder order = by_rank(ranks);
  pair_equals(matrix, ranks, order);
  return order;
}

}  // namespace parifold
