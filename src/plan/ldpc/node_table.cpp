#include "plan/ldpc/node_table.hpp"

#include <algorithm>
#include <map>

namespace parifold {

Grouper::Grouper(NodeTable& table, const SparseMatrix& lists, std::vector<bool> is_leaf)
    : table_(table), lists_(lists), is_leaf_(std::move(is_leaf)) {
  table_.links.reserve(lists.edges() + kGroupSize);
}

// The highest degrees go first, so that the slowest work of a layer is not left for last.
Layer Grouper::add(std::span<const std::uint32_t> rows) {
  std::map<std::pair<std::size_t, bool>, std::vector<std::uint32_t>, std::greater<>> by_kind;
  for (const std::uint32_t row : rows)
    by_kind[{lists_.row(row).size(), leaf_of(row) != nullptr}].push_back(row);
  Layer layer{.first_group = static_cast<std::uint32_t>(table_.groups.size()),
              .groups = 0,
              .largest_degree = 0};
  for (const auto& [kind, members] : by_kind) {
    const auto [degree, has_leaves] = kind;
    layer.largest_degree = std::max(layer.largest_degree, static_cast<std::uint32_t>(degree));
    for (std::size_t first = 0; first < members.size(); first += kGroupSize, ++layer.groups) {
      const std::size_t count = std::min<std::size_t>(kGroupSize, members.size() - first);
      add_group(std::span(members).subspan(first, count));
      if (!has_leaves) continue;
      groups_with_leaves_.push_back(layer.first_group + layer.groups);
      for (std::size_t member = 0; member < count; ++member)
        move_link(table_.groups.back(), member, *leaf_of(members[first + member]), degree - 1);
    }
  }
  return layer;
}

void Grouper::add_group(std::span<const std::uint32_t> rows) {
  const auto degree = static_cast<std::uint32_t>(lists_.row(rows.front()).size());
  const std::size_t first_link = table_.links.size();
  table_.groups.push_back({.first_node = static_cast<std::uint32_t>(table_.nodes.size()),
                           .first_link = static_cast<std::uint32_t>(first_link),
                           .degree = degree,
                           .count = static_cast<std::uint32_t>(rows.size())});
  table_.nodes.insert(table_.nodes.end(), rows.begin(), rows.end());
  table_.links.resize(first_link + degree * rows.size());
  for (std::size_t member = 0; member < rows.size(); ++member) {
    for (std::size_t j = 0; j < degree; ++j)
      table_.links[first_link + j * rows.size() + member] = lists_.row(rows[member])[j];
  }
  table_.largest_degree = std::max(table_.largest_degree, degree);
}

void Grouper::move_link(const NodeGroup& group, std::size_t member, std::uint32_t column,
                        std::size_t j) {
  const auto link = [&](std::size_t i) -> std::uint32_t& {
    return table_.links[group.first_link + i * group.count + member];
  };
  std::size_t from = 0;
  while (link(from) != column) ++from;
  std::swap(link(from), link(j));
}

std::vector<std::uint32_t> Grouper::finish() {
  table_.nodes.resize(table_.nodes.size() + kGroupSize);
  table_.links.resize(table_.links.size() + kGroupSize);
  return std::move(groups_with_leaves_);
}

const std::uint32_t* Grouper::leaf_of(std::uint32_t row) const {
  const auto links = lists_.row(row);
  for (std::size_t link = is_leaf_.empty() ? 0 : links.size(); link-- > 0;) {
    if (is_leaf_[links[link]]) return &links[link];
  }
  return nullptr;
}

std::vector<bool> find_leaves(const SparseMatrix& matrix) {
  std::vector<bool> is_seen(matrix.columns());
  std::vector<bool> is_leaf(matrix.columns());
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (const std::uint32_t column : matrix.row(row)) {
      is_leaf[column] = !is_seen[column];
      is_seen[column] = true;
    }
  }
  return is_leaf;
}

}  // namespace parifold
