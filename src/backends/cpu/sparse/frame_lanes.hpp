#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "backends/cpu/aligned_array.hpp"
#include "backends/cpu/sparse/known_bits.hpp"
#include "backends/cpu/sparse/sparse_loops.hpp"
#include "backends/host/host_frame.hpp"

namespace parifold::cpu {

// The sizes of a LaneState's arrays for `width` frames, with room for a vector at the last value.
struct ArraySizes {
  std::size_t posteriors;
  std::size_t priors;
  // The strengths take as much.
  std::size_t biases;
  std::size_t messages;
  std::size_t scratch;
  std::size_t gathered;

  ArraySizes(const LdpcPlan& plan, std::size_t width)
      : posteriors(padded(plan.n * width)),
        priors(plan.rules.flooding || plan.rules.relays ? posteriors : 0),
        biases(plan.rules.relays ? posteriors : 0),
        messages(padded(plan.edges * width)),
        scratch(padded(2 * kVectorsAtOnce * kMostLanes * plan.checks.largest_degree + kGroupSize)),
        gathered(padded(std::size_t{kGroupSize} *
                        std::max(plan.checks.largest_degree, plan.variables.largest_degree))) {}

  static std::size_t padded(std::size_t size) { return round_up(size, kMostLanes) + kMostLanes; }
  std::size_t total() const {
    return posteriors + priors + 2 * biases + messages + scratch + gathered;
  }
};

// The frames that one thread is decoding, in either layout. T is int16_t or float.
//
// A frame in each lane needs no gathers. With checks in the lanes there is one frame, which takes
// the least memory and latency.
template <class T>
class FrameLanes {
 public:
  FrameLanes(const LdpcPlan& plan, const LdpcKernels<T>& kernels, bool has_frames_in_lanes)
      : plan_(plan),
        has_frames_in_lanes_(has_frames_in_lanes),
        kernels_(has_frames_in_lanes ? kernels.frames_in_lanes : kernels.checks_in_lanes),
        width_(has_frames_in_lanes ? kernels.lanes : 1),
        syndromes_(plan.m),
        one_frame_(has_frames_in_lanes ? plan.n : 0) {
    const ArraySizes sizes(plan, width_);
    T* next = memory_.fit(sizes.total());
    const auto take = [&](std::size_t size) {
      return size == 0 ? nullptr : std::exchange(next, next + size);
    };
    state = {.posteriors = take(sizes.posteriors),
             .messages = take(sizes.messages),
             .priors = take(sizes.priors),
             .biases = take(sizes.biases),
             .strengths = take(sizes.biases),
             .syndromes = syndromes_.data(),
             .scratch = take(sizes.scratch),
             .gathered = take(sizes.gathered),
             .fresh = 0};
  }

  LaneState<T> state{};

  std::size_t width() const { return width_; }
  // A lane in a vector's mask. A lone frame fills the vector.
  std::uint32_t mask_of(std::size_t lane) const { return has_frames_in_lanes_ ? 1U << lane : ~0U; }

  // Starts a frame, and returns its number of NaNs.
  std::uint32_t load(const Batch& batch, std::size_t frame, std::size_t lane) {
    const std::span<T> llrs = {has_frames_in_lanes_ ? one_frame_.data() : state.posteriors,
                               plan_.n};
    const std::uint32_t nans = frame_.load(batch, frame, llrs);
    known_.load(lane, llrs);
    if (has_frames_in_lanes_) put(llrs, state.posteriors, lane);
    if (state.priors != nullptr) put(llrs, state.priors, lane);
    load_syndrome(batch, frame, lane);
    return nans;
  }

  // Starts a frame whose priors the lane has already.
  void load_syndrome(const Batch& batch, std::size_t frame, std::size_t lane) {
    state.fresh |= mask_of(lane);
    const std::uint8_t* const syndrome = batch.syndromes ? batch.syndromes[frame] : nullptr;
    if (has_frames_in_lanes_) {
      set_syndrome_in_lane(syndrome, 1U << lane);
    } else {
      set_lone_syndrome(syndrome);
    }
  }

  // Copies a frame that Relay-BP has begun in a lane of `other`, to go on with it alone.
  void take_over(const FrameLanes& other, std::size_t lane) {
    const auto copy = [&](T* LaneState<T>::* array, std::size_t count) {
      const T* const from = other.state.*array + lane;
      for (std::size_t i = 0; i < count; ++i) (state.*array)[i] = from[i * other.width_];
    };
    copy(&LaneState<T>::posteriors, plan_.n);
    copy(&LaneState<T>::biases, plan_.n);
    copy(&LaneState<T>::strengths, plan_.n);
    copy(&LaneState<T>::messages, plan_.edges);
    state.fresh = (other.state.fresh & other.mask_of(lane)) != 0 ? mask_of(0) : 0;
  }

  // Writes one value for each variable into a lane of `array`.
  template <class Value>
  void put(std::span<Value> values, T* array, std::size_t lane) const {
    const std::size_t width = width_;
    for (std::size_t i = 0; i < values.size(); ++i) array[i * width + lane] = values[i];
  }

  void iterate() {
    kernels_.iterate(plan_, state);
    known_.restore(state.posteriors, width_);
    state.fresh = 0;
  }

  LaneCounts count_unsatisfied(std::uint32_t wanted, std::uint32_t exact) const {
    return kernels_.count_unsatisfied(plan_, state, wanted, exact);
  }

  // They last until the next call of any member.
  std::span<const T> posteriors_of(std::size_t lane) {
    const T* const posteriors = state.posteriors + lane;
    const std::size_t width = width_;
    for (std::size_t i = 0; i < one_frame_.size(); ++i) one_frame_[i] = posteriors[i * width];
    return {has_frames_in_lanes_ ? one_frame_.data() : state.posteriors, plan_.n};
  }

  void store(const Batch& batch, std::size_t frame, std::span<const T> posteriors,
             Outcome outcome) {
    frame_.store(batch, frame, posteriors, outcome);
  }

 private:
  void set_syndrome_in_lane(const std::uint8_t* syndrome, std::uint32_t bit) {
    if (syndrome == nullptr && (with_syndrome_ & bit) == 0) return;
    with_syndrome_ = syndrome != nullptr ? with_syndrome_ | bit : with_syndrome_ & ~bit;
    for (std::size_t check = 0; check < plan_.m; ++check) {
      const bool odd = syndrome != nullptr && get_bit(syndrome, plan_.checks.nodes[check]);
      syndromes_[check] = (syndromes_[check] & ~bit) | (odd ? bit : 0);
    }
  }

  void set_lone_syndrome(const std::uint8_t* syndrome) {
    std::ranges::transform(plan_.checks.groups, state.syndromes, [&](const NodeGroup& group) {
      std::uint32_t mask = 0;
      for (std::uint32_t member = 0; syndrome != nullptr && member < group.count; ++member) {
        mask |= (get_bit(syndrome, plan_.checks.nodes[group.first_node + member]) ? 1U : 0U)
                << member;
      }
      return mask;
    });
  }

  const LdpcPlan& plan_;
  bool has_frames_in_lanes_;
  LayoutKernels<T> kernels_;
  std::size_t width_;
  std::vector<std::uint32_t> syndromes_;
  // Empty with checks in the lanes.
  std::vector<T> one_frame_;
  AlignedArray<T> memory_;
  HostFrame<T> frame_{plan_, kUnitsPerNat<T>};
  KnownBits<T> known_{plan_};
  // A mask of the lanes whose last frame had a syndrome.
  std::uint32_t with_syndrome_ = 0;
};

}  // namespace parifold::cpu
