#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "codes/graph/quasi_cyclic.hpp"

namespace parifold {

// The Tanner graph of a quasi-cyclic matrix that is being built.
class LiftedGraph {
 public:
  static constexpr std::uint32_t kNoCycle = ~0U;

  LiftedGraph(std::uint32_t columns, std::uint32_t rows, std::uint32_t z);

  void add(std::uint32_t row, Circulant circulant);
  bool joins(std::uint32_t row, std::uint32_t column) const;
  std::size_t column_degree(std::uint32_t column) const { return links_[column].size(); }

  // The edges of the shortest cycle that `add` would close. The search ends after about `effort`
  // steps, but never misses a cycle of 4.
  std::uint32_t shortest_cycle(std::uint32_t row, Circulant circulant, std::size_t effort);

  QuasiCyclic matrix() const;

 private:
  // Blocks are numbered with the columns first.
  struct Node {
    std::uint32_t block;
    std::uint32_t lift;
  };
  // Lift i is joined to lift (i + shift) mod z of `block`.
  struct Link {
    std::uint32_t block;
    std::uint32_t shift;
  };
  // What has been reached from one end of an edge.
  struct Side {
    std::vector<Node> nodes;
    std::size_t frontier = 0;
    // The steps that it takes to go on from the frontier.
    std::size_t cost = 0;
  };

  std::uint8_t& mark_of(Node node) { return marks_[std::size_t{node.block} * z_ + node.lift]; }
  void reach(std::size_t side, Node node);
  bool widens_to_meet(std::size_t side, std::size_t effort);

  std::uint32_t columns_;
  std::uint32_t z_;
  std::vector<std::vector<Link>> links_;
  // 0, or 1 more than the side that reached the node.
  std::vector<std::uint8_t> marks_;
  std::array<Side, 2> sides_;
  std::size_t steps_ = 0;
};

}  // namespace parifold
