#include "backends/gpu/lane_budget.hpp"

#include <bit>

#include "backends/frame_limit.hpp"
#include "core/errors.hpp"

namespace parifold {
namespace {

// Neighbouring threads read this many lanes of one node at once, which is what brings the memory to
// its limit.
constexpr std::size_t kRowOfLanes = 256;
// With fewer edges than this in a step, the gaps between launches show.
constexpr std::size_t kEdgesForAStep = std::size_t{1} << 28;

}  // namespace

LaneBudget::LaneBudget(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options,
                       std::size_t other_bytes, std::size_t parts)
    : device_(device),
      is_compact_(options.precision == Precision::automatic),
      posterior_bytes_(std::size_t{plan.n} * (is_compact_ ? 2 : 4)),
      message_bytes_(std::size_t{plan.edges} * (is_compact_ ? 1 : 4)),
      lane_bytes_((plan.rules.flooding ? 2 : 1) * posterior_bytes_ + message_bytes_ + other_bytes),
      waiting_bytes_(2 * sizeof(float) * plan.n),
      most_lanes_(std::min(
          round_up(std::max<std::size_t>(kEdgesForAStep / (std::size_t{plan.edges} + plan.n), 1),
                   parts * kRowOfLanes),
          kMostLanes)) {
  most_lanes_ = fitted_to_memory(FrameLimit(options).cap(most_lanes_));
}

// Rows start on the boundaries of sectors and, if they are long, of cache lines.
std::size_t LaneBudget::padded(std::size_t lanes) {
  return lanes <= 64 ? std::bit_ceil(std::max<std::size_t>(lanes, 8)) : round_up(lanes, 64);
}

std::size_t LaneBudget::fitted_to_memory(std::size_t lanes) const {
  const std::size_t free = device_.free_bytes() / 8 * 7;
  const auto needed = [&] { return padded(lanes) * lane_bytes_ + lanes * waiting_bytes_; };
  while (lanes > 1 && needed() > free) lanes = padded(lanes) > 64 ? padded(lanes) - 64 : lanes / 2;
  if (needed() > free)
    fail_device("this code needs {} MB of device memory, and {} MB is free", needed() >> 20,
                free >> 20);
  return lanes;
}

}  // namespace parifold
