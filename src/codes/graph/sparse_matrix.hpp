#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace parifold {

// Indices of variables, checks and edges all fit a signed 32-bit lane.
constexpr std::size_t kMostNodes = std::size_t{1} << 26;
constexpr std::size_t kMostEdges = std::size_t{1} << 28;
constexpr std::size_t kMostDegree = std::size_t{1} << 16;

// A binary matrix as the sorted columns of each row's ones.
class SparseMatrix {
 public:
  explicit SparseMatrix(std::size_t columns) : columns_(columns) {}

  // `columns` are distinct, in range and in any order.
  void add_row(std::span<const std::uint32_t> columns);

  std::size_t rows() const { return starts_.size() - 1; }
  std::size_t columns() const { return columns_; }
  std::size_t edges() const { return entries_.size(); }
  std::span<const std::uint32_t> row(std::size_t index) const {
    return {entries_.data() + starts_[index], entries_.data() + starts_[index + 1]};
  }

  SparseMatrix transposed() const;
  // How many rows have each number of ones.
  std::map<std::size_t, std::size_t> row_degrees() const;
  // Multiplies the matrix by a word. The word and the product are both packed.
  void multiply(const std::uint8_t* word, std::uint8_t* product) const;

  // The error message starts with `name`.
  void require_degrees_within_limit(std::string_view name) const;

  friend bool operator==(const SparseMatrix&, const SparseMatrix&) = default;

 private:
  std::size_t columns_;
  std::vector<std::uint32_t> starts_ = {0};
  std::vector<std::uint32_t> entries_;
};

}  // namespace parifold
