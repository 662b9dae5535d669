#include "backends/osd/elimination.hpp"

#include <algorithm>
#include <utility>

namespace parifold {

void Elimination::clear_slab() { std::ranges::fill(slab_, SlabRow{}); }

void Elimination::add_to_slab(std::uint32_t variable, std::size_t column) {
  for (const std::uint32_t row : columns_.row(variable)) slab_[row].flip(column);
}

void Elimination::reduce_slab() { add_pivot_rows(pivots_, row_sets_.data(), slab_.data()); }

void Elimination::reduce(std::span<const std::uint32_t> variables) {
  clear_slab();
  for (std::size_t column = 0; column < variables.size(); ++column)
    add_to_slab(variables[column], column);
  reduce_slab();
}

void Elimination::eliminate(std::span<const std::uint32_t> variables) {
  std::ranges::fill(has_pivot_, 0);
  pivots_.clear();
  row_sets_.clear();
  free_.clear();
  while (!variables.empty() && pivots_.size() < slab_.size()) {
    const auto some = variables.first(std::min(kSlabColumns, variables.size()));
    reduce(some);
    find_pivots(some);
    variables = variables.subspan(some.size());
  }
  free_.insert(free_.end(), variables.begin(), variables.end());
}

void Elimination::find_pivots(std::span<const std::uint32_t> variables) {
  used_rows_.clear();
  open_rows_.clear();
  for (std::uint32_t row = 0; row < slab_.size(); ++row) {
    if (slab_[row].is_zero()) continue;
    used_rows_.push_back(row);
    if (!has_pivot(row)) open_rows_.push_back(row);
  }
  marked_rows_.resize(used_rows_.size());
  for (std::size_t column = 0; column < variables.size(); ++column) {
    const auto found =
        std::ranges::find_if(open_rows_, [&](std::uint32_t row) { return slab_[row].has(column); });
    if (found == open_rows_.end()) {
      free_.push_back(variables[column]);
      continue;
    }
    const std::uint32_t pivot_row = std::exchange(*found, open_rows_.back());
    open_rows_.pop_back();
    has_pivot_[pivot_row] = 1;

    // A branch on each bit would be mispredicted half the time.
    std::size_t marked = 0;
    for (const std::uint32_t row : used_rows_) {
      marked_rows_[marked] = row;
      marked += static_cast<std::size_t>(slab_[row].has(column)) & (row != pivot_row ? 1 : 0);
    }
    const std::size_t first_set = row_sets_.size();
    for (const std::uint32_t row : std::span(marked_rows_).first(marked)) {
      if (row_sets_.size() == first_set || row_sets_.back().first != row / 32 * 32)
        row_sets_.push_back({row / 32 * 32, 0});
      row_sets_.back().mask |= 1U << row % 32;
    }
    pivots_.push_back({variables[column], pivot_row, first_set, row_sets_.size()});
    add_pivot_rows({&pivots_.back(), 1}, row_sets_.data(), slab_.data());
  }
}

}  // namespace parifold
