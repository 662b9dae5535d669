#include "backends/gpu/lane_budget.hpp"

#include <bit>

#include "backends/frame_limit.hpp"
#include "core/errors.hpp"

namespace parifold {
namespace {

// Neighbouring threads read this many slots of one node at once, which is what brings the memory to
// its limit.
constexpr std::size_t kRowOfSlots = 256;
// With fewer edges than this in a step, the gaps between launches show.
constexpr std::size_t kEdgesForAStep = std::size_t{1} << 28;

}  // namespace

SlotBudget::SlotBudget(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options,
                       std::size_t other_bytes, std::size_t parts)
    : device_(device),
      is_compact_(options.precision == Precision::automatic),
      posterior_bytes_(std::size_t{plan.n} * (is_compact_ ? 2 : 4)),
      message_bytes_(std::size_t{plan.edges} * (is_compact_ ? 1 : 4)),
      slot_bytes_((plan.rules.flooding ? 2 : 1) * posterior_bytes_ + message_bytes_ + other_bytes),
      waiting_bytes_(2 * sizeof(float) * plan.n),
      most_slots_(std::min(
          round_up(std::max<std::size_t>(kEdgesForAStep / (std::size_t{plan.edges} + plan.n), 1),
                   parts * kRowOfSlots),
          kMostSlots)) {
  most_slots_ = fitted_to_memory(FrameLimit(options).cap(most_slots_));
}

// Rows start on the boundaries of sectors and, if they are long, of cache lines.
std::size_t SlotBudget::padded(std::size_t slots) {
  return slots <= 64 ? std::bit_ceil(std::max<std::size_t>(slots, 8)) : round_up(slots, 64);
}

std::size_t SlotBudget::fitted_to_memory(std::size_t slots) const {
  const std::size_t free = device_.free_bytes() / 8 * 7;
  const auto needed = [&] { return padded(slots) * slot_bytes_ + slots * waiting_bytes_; };
  while (slots > 1 && needed() > free) slots = padded(slots) > 64 ? padded(slots) - 64 : slots / 2;
  if (needed() > free)
    fail_device("this code needs {} MB of device memory, and {} MB is free", needed() >> 20,
                free >> 20);
  return slots;
}

}  // namespace parifold
