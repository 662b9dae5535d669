// Rate matching's buffer, as LTE and NR both have it.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "codes/frame_layout.hpp"

namespace parifold {

// Sets the block's `order` and `start` from a buffer of `ncb` places, which is read from place `k0`
// on. `variable_at(place)` gives nothing for a place that is skipped.
template <class VariableAt>
void set_circular_buffer(CodeBlock& block, std::uint32_t ncb, std::size_t k0,
                         VariableAt variable_at) {
  SendingOrder order;
  order.reserve(ncb);
  for (std::uint32_t place = 0; place < ncb; ++place) {
    if (place == k0) block.start = static_cast<std::uint32_t>(order.size());
    if (const std::optional<std::uint16_t> variable = variable_at(place))
      order.push_back(*variable);
  }
  if (block.start == order.size()) block.start = 0;
  block.order = std::make_shared<const SendingOrder>(std::move(order));
}

}  // namespace parifold
