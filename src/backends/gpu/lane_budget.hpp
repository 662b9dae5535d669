// How many frames a streamed kernel keeps in flight, on any GPU.
#pragma once

#include <algorithm>

#include "backends/gpu/allocations.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold {

class LaneBudget {
 public:
  static constexpr std::size_t kMostLanes = 8192;

  // A lane has `other_bytes` besides its posteriors, priors and messages. Each of `parts` is to
  // have a whole row of lanes.
  LaneBudget(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options,
             std::size_t other_bytes, std::size_t parts = 1);

  // The length of a row, in each array that is [node][lane].
  static std::size_t padded(std::size_t lanes);

  // Halves and 8-bit messages, or else floats.
  bool is_compact() const { return is_compact_; }
  // Of one lane.
  std::size_t posterior_bytes() const { return posterior_bytes_; }
  std::size_t message_bytes() const { return message_bytes_; }
  std::size_t most_lanes() const { return most_lanes_; }

  // How many a batch gets. If `memory` has too few, it is emptied for `allocate(padded lanes)`.
  template <class Allocate>
  std::size_t lanes_for(std::size_t frames, Allocations& memory, Allocate allocate) {
    std::size_t lanes = std::min(frames, most_lanes_);
    if (padded(lanes) <= allocated_lanes_) return lanes;
    memory.release();
    allocated_lanes_ = 0;
    // Others may have taken memory since the decoder was built.
    if (const std::size_t fitted = fitted_to_memory(lanes); fitted < lanes)
      most_lanes_ = lanes = fitted;
    allocate(padded(lanes));
    allocated_lanes_ = padded(lanes);
    return lanes;
  }

 private:
  std::size_t fitted_to_memory(std::size_t lanes) const;

  Accelerator& device_;
  bool is_compact_;
  std::size_t posterior_bytes_;
  std::size_t message_bytes_;
  std::size_t lane_bytes_;
  // Frames from the host also need a place to wait.
  std::size_t waiting_bytes_;
  std::size_t most_lanes_;
  std::size_t allocated_lanes_ = 0;
};

}  // namespace parifold
