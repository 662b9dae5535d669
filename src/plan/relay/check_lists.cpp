#include "plan/relay/check_lists.hpp"

#include <algorithm>

#include "plan/ldpc/layers.hpp"

namespace parifold {

CheckLists::CheckLists(const LdpcPlan& plan) {
  const auto in_order = std::span(plan.checks.nodes).first(plan.m);
  const auto add_layer = [&](std::span<const std::uint32_t> layer) {
    for (const std::uint32_t row : layer) {
      rows.push_back(row);
      std::ranges::copy(plan.matrix->row(row), std::back_inserter(variables));
      first_edges.push_back(static_cast<std::uint32_t>(variables.size()));
    }
    layer_starts.push_back(static_cast<std::uint32_t>(rows.size()));
  };
  if (plan.rules.flooding) {
    std::ranges::for_each(split_into_layers(*plan.matrix, {in_order.begin(), in_order.end()}),
                          add_layer);
    return;
  }
  for (const Layer& layer : plan.layers) {
    const NodeGroup last = plan.checks.groups[layer.first_group + layer.groups - 1];
    add_layer(in_order.first(last.first_node + last.count).subspan(rows.size()));
  }
}

}  // namespace parifold
