#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "codes/graph/sparse_matrix.hpp"

namespace parifold {

// A block whose row i has its 1 in column (i + shift) mod z.
struct Circulant {
  std::uint32_t column;
  std::uint32_t shift;

  // As a friend, this would crash nvcc 12.0.
  auto operator<=>(const Circulant&) const = default;
};

// A matrix of z by z blocks, each the sum of any number of circulants. The rows of a block are its
// lifts, and so are its columns.
struct QuasiCyclic {
  std::uint32_t z = 0;
  std::uint32_t columns = 0;
  // Each row's circulants are sorted.
  std::vector<std::vector<Circulant>> rows = {};
  // DVB's form. Checks and parity bits are numbered across the blocks, lift by lift, and the last
  // circulant of the first row lacks its 1 in lift 0.
  bool staircase = false;

  // DVB's form, from the checks that the first variable of each message block is in.
  static QuasiCyclic of_addresses(std::span<const std::vector<int>> addresses, std::uint32_t n,
                                  std::uint32_t z);

  std::size_t variables() const { return std::size_t{columns} * z; }
  std::size_t checks() const { return rows.size() * z; }
  std::size_t circulants() const;
  std::size_t edges() const { return circulants() * z - (staircase ? 1 : 0); }

  // The first variables are numbered block by block.
  std::size_t variables_in_order() const { return variables() - (staircase ? checks() : 0); }
  std::uint32_t variable(std::size_t column, std::size_t lift) const;
  // Where a variable is when the blocks lie one after another.
  std::uint32_t index_of(std::size_t variable) const;
  std::uint32_t check(std::size_t row, std::size_t lift) const;

  // Fills `variables` with those of one check.
  void list_variables(std::size_t row, std::size_t lift,
                      std::vector<std::uint32_t>& variables) const;
  SparseMatrix expanded() const;
  // As `SparseMatrix::multiply`, but not for a staircase.
  void multiply(const std::uint8_t* word, std::uint8_t* product) const;
};

// The form with the largest blocks, if there is one with blocks of some size.
std::optional<QuasiCyclic> find_quasi_cyclic(const SparseMatrix& matrix);

}  // namespace parifold
