// What the threads of a thread block have in common, and how they add up what each has found.
#pragma once

#include "backends/cuda/qc/qc.hpp"
#include "backends/cuda/qc/ring.cuh"

namespace parifold::cuda {

constexpr std::uint32_t kMostCtaScales = 2 * kMostCtaFrames;

// It stays in shared memory, where it takes no registers from the iterations.
struct CtaState {
  using Counts = std::array<std::uint32_t, kMostCtaFrames>;

  QcCall call;
  std::size_t first_frame;
  std::size_t frames_to_next_turn;
  // The tallies, which start each turn as zeros.
  Counts nans;
  Counts unsatisfied;
  Counts undecided;
  Counts remainders;
  std::array<std::uint32_t, 3> votes;
  // Of the frames of several turns. The gains take the input to units of log2.
  std::array<float, kMostCtaScales> gains;
  std::array<float, kMostCtaScales> output_gains;
  // The entry of this turn's first frame in those arrays, and how many entries are filled.
  std::uint32_t first_scale;
  std::uint32_t scale_count;
  // How many times the samples must be counted. A search that moves its window raises it.
  std::uint32_t fit_passes;

  __device__ std::size_t frame(std::uint32_t own) const { return first_frame + own; }
  __device__ float gain(std::uint32_t own) const { return gains[first_scale + own]; }
  __device__ float output_gain(std::uint32_t own) const {
    return scale_count == 0 ? 1 : output_gains[first_scale + own];
  }
};

// A member's constructor may not run in shared memory, so this is only room for one.
__device__ inline CtaState& cta_state() {
  __shared__ uint4 room[ceil_div(sizeof(CtaState), sizeof(uint4))];
  return *reinterpret_cast<CtaState*>(room);
}

template <class Frames>
__device__ void add_halves(CtaState::Counts& totals, const ThreadPosition& position,
                           unsigned halves) {
  for (unsigned half = 0; half < Frames::kFrames; ++half) {
    const unsigned count = halves >> 16 * half & 0xFFFF;
    if (count != 0) atomicAdd(&totals[position.stack * Frames::kFrames + half], count);
  }
}

// The threads of a warp that have one stack add up their shares first, or they would queue at a
// word.
class StackInWarp {
 public:
#if __CUDA_ARCH__ >= 800
  __device__ explicit StackInWarp(const ThreadPosition& position)
      : peers_(__match_any_sync(__activemask(), position.stack)),
        leads_(threadIdx.x % warpSize == __ffs(static_cast<int>(peers_)) - 1) {}

  __device__ void add_remainder(std::uint32_t& total, std::uint32_t share) const {
    share = __reduce_xor_sync(peers_, share);
    if (leads_) atomicXor(&total, share);
  }

 private:
  unsigned peers_;
  bool leads_;
#else
  __device__ explicit StackInWarp(const ThreadPosition& /*position*/) {}

  __device__ void add_remainder(std::uint32_t& total, std::uint32_t share) const {
    atomicXor(&total, share);
  }
#endif
};

// The thread block's frames whose half is not zero.
template <class Frames>
__device__ std::uint32_t frames_with(const ThreadPosition& position, unsigned halves) {
  const unsigned own =
      ((halves & 0xFFFF) != 0 ? 1 : 0) | (Frames::kFrames == 2 && halves >> 16 != 0 ? 2 : 0);
  return own << position.stack * Frames::kFrames;
}

// Three words take turns, so that a vote needs only one wait.
class Ballot {
 public:
  // The whole thread block calls this, and gets the bits that any thread has.
  __device__ std::uint32_t any(std::uint32_t bits) {
    auto& votes = cta_state().votes;
    if (bits != 0) atomicOr(&votes[turn_], bits);
    __syncthreads();
    const std::uint32_t all = votes[turn_];
    if (threadIdx.x == 0) votes[turn_ == 0 ? 2 : turn_ - 1] = 0;
    turn_ = turn_ == 2 ? 0 : turn_ + 1;
    return all;
  }

 private:
  unsigned turn_ = 0;
};

// From the first of them, in bytes.
template <class Frames>
__device__ std::uint32_t syndrome_column(std::uint32_t row) {
  return row / kRowsInASyndromeColumn * sizeof(typename Frames::Value);
}

}  // namespace parifold::cuda
