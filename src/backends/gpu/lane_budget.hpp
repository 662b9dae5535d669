// How many frames a streamed kernel keeps in flight, on any GPU.
#pragma once

#include <algorithm>

#include "backends/gpu/allocations.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold {

class SlotBudget {
 public:
  static constexpr std::size_t kMostSlots = 8192;

  // A slot has `other_bytes` besides its posteriors, priors and messages. Each of `parts` is to
  // have a whole row of slots.
  SlotBudget(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options,
             std::size_t other_bytes, std::size_t parts = 1);

  // The length of a row, in each array that is [node][slot].
  static std::size_t padded(std::size_t slots);

  // Halves and 8-bit messages, or else floats.
  bool is_compact() const { return is_compact_; }
  // Of one slot.
  std::size_t posterior_bytes() const { return posterior_bytes_; }
  std::size_t message_bytes() const { return message_bytes_; }
  std::size_t most_slots() const { return most_slots_; }

  // How many a batch gets. If `memory` has too few, it is emptied for `allocate(padded slots)`.
  template <class Allocate>
  std::size_t slots_for(std::size_t frames, Allocations& memory, Allocate allocate) {
    std::size_t slots = std::min(frames, most_slots_);
    if (padded(slots) <= allocated_slots_) return slots;
    memory.release();
    allocated_slots_ = 0;
    // Others may have taken memory since the decoder was built.
    if (const std::size_t fitted = fitted_to_memory(slots); fitted < slots)
      most_slots_ = slots = fitted;
    allocate(padded(slots));
    allocated_slots_ = padded(slots);
    return slots;
  }

 private:
  std::size_t fitted_to_memory(std::size_t slots) const;

  Accelerator& device_;
  bool is_compact_;
  std::size_t posterior_bytes_;
  std::size_t message_bytes_;
  std::size_t slot_bytes_;
  // Frames from the host also need a place to wait.
  std::size_t waiting_bytes_;
  std::size_t most_slots_;
  std::size_t allocated_slots_ = 0;
};

}  // namespace parifold
