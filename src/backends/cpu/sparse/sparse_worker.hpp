#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "backends/cpu/aligned_array.hpp"
#include "backends/cpu/sparse/known_bits.hpp"
#include "backends/cpu/sparse/sparse_loops.hpp"
#include "backends/host/host_frame.hpp"
#include "backends/host/host_ties.hpp"
#include "core/thread_pool.hpp"

namespace parifold::cpu {

// The sizes of a LaneState's arrays for `width` frames, with room for a vector at the last value.
struct ArraySizes {
  std::size_t posteriors;
  std::size_t priors;
  std::size_t messages;
  std::size_t scratch;
  std::size_t gathered;

  ArraySizes(const LdpcPlan& plan, std::size_t width)
      : posteriors(padded(plan.n * width)),
        priors(plan.rules.flooding ? posteriors : 0),
        messages(padded(plan.edges * width)),
        scratch(padded(2 * kVectorsAtOnce * kMostLanes * plan.checks.largest_degree + kGroupSize)),
        gathered(padded(std::size_t{kGroupSize} *
                        std::max(plan.checks.largest_degree, plan.variables.largest_degree))) {}

  static std::size_t padded(std::size_t size) { return round_up(size, kMostLanes) + kMostLanes; }
  std::size_t total() const { return posteriors + priors + messages + scratch + gathered; }
};

// One thread's decoder. T is int16_t or float.
//
// With a frame in each lane it needs no gathers, and a lane takes a new frame as soon as its own is
// done. With checks in the lanes it holds one frame, which takes the least memory and latency.
template <class T>
class SparseWorker {
 public:
  SparseWorker(const LdpcPlan& plan, const LdpcKernels<T>& kernels, bool has_frames_in_lanes)
      : plan_(plan),
        has_frames_in_lanes_(has_frames_in_lanes),
        kernels_(has_frames_in_lanes ? kernels.frames_in_lanes : kernels.checks_in_lanes),
        lanes_(has_frames_in_lanes ? kernels.lanes : 1),
        syndromes_(plan.m),
        one_frame_(has_frames_in_lanes ? plan.n : 0) {
    const ArraySizes sizes(plan, lanes_.size());
    T* next = memory_.fit(sizes.total());
    const auto take = [&](std::size_t size) {
      return size == 0 ? nullptr : std::exchange(next, next + size);
    };
    state_ = {.posteriors = take(sizes.posteriors),
              .messages = take(sizes.messages),
              .priors = take(sizes.priors),
              .syndromes = syndromes_.data(),
              .scratch = take(sizes.scratch),
              .gathered = take(sizes.gathered),
              .fresh = 0};
  }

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
      kernels_.iterate(plan_, state_);
      known_.restore(state_.posteriors, width);
      state_.fresh = 0;

      std::uint32_t at_limit = 0;
      for (std::size_t lane = 0; lane < width; ++lane) {
        if (++lanes_[lane].outcome.iterations == rules.iterations) at_limit |= active_ & 1U << lane;
      }
      const std::uint32_t tested = rules.early_stop ? active_ : at_limit;
      if (tested == 0) continue;
      const LaneCounts counts = kernels_.count_unsatisfied(plan_, state_, tested, at_limit);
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
  static constexpr float kUnitsPerNat = std::is_integral_v<T> ? kLog2E * kStepsPerLog2 : kLog2E;

  struct Lane {
    std::size_t frame = 0;
    Outcome outcome;
    TieWatch ties = {};
  };

  // Where a frame is read to and written from. A lone frame needs no copy.
  std::span<T> frame_values() {
    return {has_frames_in_lanes_ ? one_frame_.data() : state_.posteriors, plan_.n};
  }

  void refill(const Batch& batch, WorkQueue& frames, std::size_t lane) {
    const std::uint32_t bit = 1U << lane;
    const auto frame = frames.take();
    active_ = frame ? active_ | bit : active_ & ~bit;
    if (!frame) return;

    const std::span<T> llrs = frame_values();
    lanes_[lane] = {*frame, {.nans = frame_.load(batch, *frame, llrs)}};
    known_.load(lane, llrs);
    const std::uint8_t* const syndrome = batch.syndromes ? batch.syndromes[*frame] : nullptr;
    if (has_frames_in_lanes_) {
      start_in_lane(lane, llrs, syndrome);
    } else {
      start_alone(llrs, syndrome);
    }
  }

  void start_in_lane(std::size_t lane, std::span<const T> llrs, const std::uint8_t* syndrome) {
    const std::uint32_t bit = 1U << lane;
    const std::size_t width = lanes_.size();
    state_.fresh |= bit;
    for (T* const array : {state_.posteriors, state_.priors}) {
      if (array == nullptr) continue;
      for (std::size_t i = 0; i < llrs.size(); ++i) array[i * width + lane] = llrs[i];
    }

    if (syndrome == nullptr && (with_syndrome_ & bit) == 0) return;
    with_syndrome_ = syndrome != nullptr ? with_syndrome_ | bit : with_syndrome_ & ~bit;
    for (std::size_t check = 0; check < plan_.m; ++check) {
      const bool odd = syndrome != nullptr && get_bit(syndrome, plan_.checks.nodes[check]);
      syndromes_[check] = (syndromes_[check] & ~bit) | (odd ? bit : 0);
    }
  }

  void start_alone(std::span<const T> llrs, const std::uint8_t* syndrome) {
    if (plan_.rules.flooding) std::ranges::copy(llrs, state_.priors);
    std::fill_n(state_.messages, plan_.edges, T{0});
    std::ranges::transform(plan_.checks.groups, state_.syndromes, [&](const NodeGroup& group) {
      std::uint32_t mask = 0;
      for (std::uint32_t member = 0; syndrome != nullptr && member < group.count; ++member) {
        mask |= (get_bit(syndrome, plan_.checks.nodes[group.first_node + member]) ? 1U : 0U)
                << member;
      }
      return mask;
    });
  }

  void seek_a_tie_in_lane(const Batch& batch, std::size_t lane) {
    T* const posteriors = state_.posteriors + lane;
    const std::size_t width = lanes_.size();
    seek_a_tie(plan_, batch, lanes_[lane].frame, lanes_[lane].ties, posteriors, width, kUnitsPerNat,
               [&](std::uint32_t variable, T value) { posteriors[variable * width] = value; });
  }

  void write_out(const Batch& batch, std::size_t lane) {
    const T* const posteriors = state_.posteriors + lane;
    const std::size_t width = lanes_.size();
    for (std::size_t i = 0; i < one_frame_.size(); ++i) one_frame_[i] = posteriors[i * width];
    lanes_[lane].outcome.ok = !lanes_[lane].ties.has_guessed;
    frame_.store(batch, lanes_[lane].frame, frame_values(), lanes_[lane].outcome);
  }

  const LdpcPlan& plan_;
  bool has_frames_in_lanes_;
  LayoutKernels<T> kernels_;
  std::vector<Lane> lanes_;
  std::vector<std::uint32_t> syndromes_;
  // Empty with checks in the lanes.
  std::vector<T> one_frame_;
  AlignedArray<T> memory_;
  LaneState<T> state_{};
  HostFrame<T> frame_{plan_, kUnitsPerNat};
  KnownBits<T> known_{plan_};
  // Masks of the lanes that hold a frame, and of those whose last frame had a syndrome.
  std::uint32_t active_ = 0;
  std::uint32_t with_syndrome_ = 0;
};

}  // namespace parifold::cpu
