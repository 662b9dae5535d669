#include "codes/construct/lifted_graph.hpp"

#include <algorithm>

namespace parifold {

LiftedGraph::LiftedGraph(std::uint32_t columns, std::uint32_t rows, std::uint32_t z)
    : columns_(columns), z_(z), links_(columns + rows), marks_(links_.size() * z) {}

void LiftedGraph::add(std::uint32_t row, Circulant circulant) {
  links_[columns_ + row].push_back({circulant.column, circulant.shift});
  links_[circulant.column].push_back({columns_ + row, (z_ - circulant.shift) % z_});
}

bool LiftedGraph::joins(std::uint32_t row, std::uint32_t column) const {
  return std::ranges::count(links_[column], columns_ + row, &Link::block) != 0;
}

void LiftedGraph::reach(std::size_t side, Node node) {
  mark_of(node) = static_cast<std::uint8_t>(side + 1);
  sides_[side].nodes.push_back(node);
  sides_[side].cost += links_[node.block].size();
}

// Takes one side an edge further, and returns whether it met the other.
bool LiftedGraph::widens_to_meet(std::size_t side, std::size_t effort) {
  Side& own = sides_[side];
  const Node far_end = sides_[1 - side].nodes.front();
  own.cost = 0;
  for (const std::size_t end = own.nodes.size(); own.frontier < end && steps_ < effort;
       ++own.frontier) {
    const Node from = own.nodes[own.frontier];
    steps_ += links_[from.block].size();
    for (const Link link : links_[from.block]) {
      if (own.frontier == 0 && link.block == far_end.block) continue;
      const std::uint32_t turned = from.lift + link.shift;
      const Node to{link.block, turned < z_ ? turned : turned - z_};
      if (mark_of(to) == 2 - side) return true;
      if (mark_of(to) == 0) reach(side, to);
    }
  }
  return false;
}

// All edges of a circulant are alike, so it is enough to search from both ends of one. The others
// must be there, as a cycle may pass through several.
std::uint32_t LiftedGraph::shortest_cycle(std::uint32_t row, Circulant circulant,
                                          std::size_t effort) {
  add(row, circulant);
  reach(0, {columns_ + row, 0});
  reach(1, {circulant.column, circulant.shift});
  steps_ = 0;
  std::uint32_t shortest = kNoCycle;
  for (std::uint32_t length = 2; shortest == kNoCycle; ++length) {
    const std::size_t allowed = length <= 4 ? ~std::size_t{0} : effort;
    const std::size_t side = sides_[1].cost < sides_[0].cost ? 1 : 0;
    if (sides_[side].cost == 0 || steps_ >= allowed) break;
    if (widens_to_meet(side, allowed)) shortest = length;
  }

  for (Side& side : sides_) {
    for (const Node node : side.nodes) mark_of(node) = 0;
    side.nodes.clear();
    side.frontier = side.cost = 0;
  }
  links_[columns_ + row].pop_back();
  links_[circulant.column].pop_back();
  return shortest;
}

QuasiCyclic LiftedGraph::matrix() const {
  QuasiCyclic matrix{.z = z_, .columns = columns_};
  for (const auto& links : std::span(links_).subspan(columns_)) {
    auto& row = matrix.rows.emplace_back();
    for (const Link link : links) row.push_back({link.block, link.shift});
    std::ranges::sort(row);
  }
  return matrix;
}

}  // namespace parifold
