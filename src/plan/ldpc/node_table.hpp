#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codes/graph/sparse_matrix.hpp"
#include "plan/ldpc/ldpc_types.hpp"

namespace parifold {

// One side of the Tanner graph, in groups of one degree. Both lists end in kGroupSize zeros, so
// that a whole vector can be loaded at any member.
struct NodeTable {
  std::vector<NodeGroup> groups;
  // Each member's row or column in the matrix.
  std::vector<std::uint32_t> nodes;
  std::vector<std::uint32_t> links;
  std::uint32_t largest_degree = 0;
};

// Adds rows of `lists` to a table.
class Grouper {
 public:
  // `is_leaf` has a flag for each column, or is empty.
  Grouper(NodeTable& table, const SparseMatrix& lists, std::vector<bool> is_leaf);

  // Returns the groups that it made of the rows.
  Layer add(std::span<const std::uint32_t> rows);
  // Up to kGroupSize rows of one degree, with their links in the order of the lists.
  void add_group(std::span<const std::uint32_t> rows);
  // Makes `column` link `j` of a member, which has it already.
  void move_link(const NodeGroup& group, std::size_t member, std::uint32_t column, std::size_t j);
  // Pads the table, and returns the groups in which each row's last link is to a leaf.
  std::vector<std::uint32_t> finish();

 private:
  // The row's last leaf, or null.
  const std::uint32_t* leaf_of(std::uint32_t row) const;

  NodeTable& table_;
  const SparseMatrix& lists_;
  std::vector<bool> is_leaf_;
  std::vector<std::uint32_t> groups_with_leaves_;
};

// Flags the columns of degree 1.
std::vector<bool> find_leaves(const SparseMatrix& matrix);

}  // namespace parifold
