// Gauss-Jordan elimination of a sparse matrix over GF(2), with its columns in a given order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/osd/slab_loops.hpp"
#include "codes/graph/sparse_matrix.hpp"

namespace parifold {

// The matrix is never held whole. Its columns are reduced a slab at a time, by the row operations
// that the earlier pivots have left. So memory and time grow only with what has filled in.
class Elimination {
 public:
  // `columns` is the transposed matrix, and must outlive this.
  explicit Elimination(const SparseMatrix& columns)
      : columns_(columns), slab_(columns.columns()), has_pivot_(columns.columns()) {}

  // Each of the variables becomes a pivot if the earlier ones leave it independent, or else free.
  void eliminate(std::span<const std::uint32_t> variables);
  std::span<const SlabPivot> pivots() const { return pivots_; }
  std::span<const std::uint32_t> free_variables() const { return free_; }
  bool has_pivot(std::size_t row) const { return has_pivot_[row] != 0; }

  // A slab is cleared, filled with sums of the matrix's columns, and then reduced. Each of its
  // columns then marks the rows of the pivots that add up to it.
  std::span<SlabRow> slab() { return slab_; }
  void clear_slab();
  void add_to_slab(std::uint32_t variable, std::size_t column);
  void reduce_slab();
  // All three steps, for up to kSlabColumns variables.
  void reduce(std::span<const std::uint32_t> variables);

 private:
  void find_pivots(std::span<const std::uint32_t> variables);

  const SparseMatrix& columns_;
  std::vector<SlabRow> slab_;
  std::vector<std::uint8_t> has_pivot_;
  std::vector<SlabPivot> pivots_;
  std::vector<RowSet> row_sets_;
  std::vector<std::uint32_t> free_;
  // The slab's rows that are not zero, those of them without a pivot, and those with a given one.
  std::vector<std::uint32_t> used_rows_;
  std::vector<std::uint32_t> open_rows_;
  std::vector<std::uint32_t> marked_rows_;
};

}  // namespace parifold
