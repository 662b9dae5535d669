#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "codes/graph/sparse_matrix.hpp"

namespace parifold {

// A parity-check matrix after Gaussian elimination. A column is a pivot if it is independent of
// the columns after it. That rule fixes where stored messages lie, so it must never change.
class EchelonForm {
 public:
  static constexpr std::size_t kMostColumns = 65536;

  explicit EchelonForm(const SparseMatrix& matrix);

  // The columns that are not pivots, in rising order.
  std::span<const std::uint32_t> free_columns() const { return free_columns_; }

  // The packed codeword that has the packed `message` in its free columns.
  void encode(const std::uint8_t* message, std::uint8_t* codeword) const;

 private:
  // A pivot is the sum of earlier columns, given as the non-zero 64-bit words of its row.
  struct Equation {
    std::uint32_t pivot;
    std::vector<std::uint16_t> word_indices;
    std::vector<std::uint64_t> words;
  };

  std::size_t columns_;
  std::vector<std::uint32_t> free_columns_;
  // In rising order of pivots.
  std::vector<Equation> equations_;
};

}  // namespace parifold
