#pragma once

#include <vector>

#include "backends/cpu/sparse/frame_lanes.hpp"
#include "backends/host/host_ties.hpp"
#include "core/thread_pool.hpp"

namespace parifold::cpu {

// One thread's decoder. A lane takes a new frame as soon as its own is done.
template <class T>
class SparseWorker {
 public:
  SparseWorker(const LdpcPlan& plan, const LdpcKernels<T>& kernels, bool has_frames_in_lanes)
      : plan_(plan), values_(plan, kernels, has_frames_in_lanes), lanes_(values_.width()) {}

  void decode(const Batch& batch, WorkQueue& frames) {
    const LdpcRules rules = plan_.rules.limited_to(batch.iterations);
    const std::size_t width = lanes_.size();
    for (std::size_t lane = 0; lane < width; ++lane) refill(batch, frames, lane);
    while (active_ != 0) {
      for (std::size_t lane = 0; lane < width; ++lane) {
        if ((active_ >> lane & 1) != 0 &&
            is_time_to_seek_ties(rules, lanes_[lane].outcome.iterations))
          seek_a_tie_in_lane(batch, lane);
      }
      values_.iterate();

      std::uint32_t at_limit = 0;
      for (std::size_t lane = 0; lane < width; ++lane) {
        if (++lanes_[lane].outcome.iterations == rules.iterations) at_limit |= active_ & 1U << lane;
      }
      const std::uint32_t tested = rules.early_stop ? active_ : at_limit;
      if (tested == 0) continue;
      const LaneCounts counts = values_.count_unsatisfied(tested, at_limit);
      for (std::size_t lane = 0; lane < width; ++lane) {
        const std::uint32_t may_leave = counts[lane] == 0 ? tested : at_limit;
        if ((may_leave & 1U << lane) == 0) continue;
        lanes_[lane].outcome.unsatisfied = counts[lane];
        write_out(batch, lane);
        refill(batch, frames, lane);
      }
    }
  }

 private:
  struct Lane {
    std::size_t frame = 0;
    Outcome outcome;
    TieWatch ties = {};
  };

  void refill(const Batch& batch, WorkQueue& frames, std::size_t lane) {
    const std::uint32_t bit = 1U << lane;
    const auto frame = frames.take();
    active_ = frame ? active_ | bit : active_ & ~bit;
    if (frame) lanes_[lane] = {*frame, {.nans = values_.load(batch, *frame, lane)}};
  }

  void seek_a_tie_in_lane(const Batch& batch, std::size_t lane) {
    T* const posteriors = values_.state.posteriors + lane;
    const std::size_t width = lanes_.size();
    seek_a_tie(plan_, batch, lanes_[lane].frame, lanes_[lane].ties, posteriors, width,
               kUnitsPerNat<T>,
               [&](std::uint32_t variable, T value) { posteriors[variable * width] = value; });
  }

  void write_out(const Batch& batch, std::size_t lane) {
    lanes_[lane].outcome.ok = !lanes_[lane].ties.has_guessed;
    values_.store(batch, lanes_[lane].frame, values_.posteriors_of(lane), lanes_[lane].outcome);
  }

  const LdpcPlan& plan_;
  FrameLanes<T> values_;
  std::vector<Lane> lanes_;
  // A mask of the lanes that hold a frame.
  std::uint32_t active_ = 0;
};

}  // namespace parifold::cpu
