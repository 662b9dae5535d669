// What the threads of a team have in common, and how they add up what each has found.
#pragma once

#include "backends/cuda/team.hpp"
#include "backends/cuda/team_ring.cuh"

namespace parifold::cuda {

// Counts are gathered for two frames at once, in the halves of a word.
constexpr unsigned kOneInEachHalf = 0x00010001U;

// It stays in shared memory, where it takes no registers from the iterations.
struct TeamState {
  using Counts = std::array<std::uint32_t, kMostTeamFrames>;

  TeamCall call;
  std::size_t first_frame;
  // The tallies, which start as zeros.
  Counts nans;
  Counts unsatisfied;
  Counts undecided;
  Counts remainders;
  std::array<std::uint32_t, 3> votes;
  std::array<float, kMostTeamFrames> gains;

  __device__ std::size_t frame(std::uint32_t own) const { return first_frame + own; }
};

// A member's constructor may not run in shared memory, so this is only room for one.
__device__ inline TeamState& team_state() {
  __shared__ uint4 room[ceil_div(sizeof(TeamState), sizeof(uint4))];
  return *reinterpret_cast<TeamState*>(room);
}

template <class Frames>
__device__ void add_halves(TeamState::Counts& totals, const Seat& seat, unsigned halves) {
  for (unsigned half = 0; half < Frames::kFrames; ++half) {
    const unsigned count = halves >> 16 * half & 0xFFFF;
    if (count != 0) atomicAdd(&totals[seat.stack * Frames::kFrames + half], count);
  }
}

// The team's frames whose half is not zero.
template <class Frames>
__device__ std::uint32_t frames_with(const Seat& seat, unsigned halves) {
  const unsigned own =
      ((halves & 0xFFFF) != 0 ? 1 : 0) | (Frames::kFrames == 2 && halves >> 16 != 0 ? 2 : 0);
  return own << seat.stack * Frames::kFrames;
}

// Three words take turns, so that a vote needs only one wait.
class Ballot {
 public:
  // The whole team calls this, and gets the bits that any thread has.
  __device__ std::uint32_t any(std::uint32_t bits) {
    auto& votes = team_state().votes;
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

template <class Frames>
__device__ std::uint32_t syndrome_address(std::uint32_t first, std::uint32_t row) {
  return first + row / kRowsInASyndromeColumn * sizeof(typename Frames::Value);
}

// Gives positive values the signs of a row's syndrome bits.
template <class Frames>
class SyndromeSigns {
 public:
  __device__ SyndromeSigns(const TeamCall& call, const Ring& ring)
      : first_(call.batch.syndromes ? ring.own() + call.tables.layout.syndrome_columns
                                    : kNoOffset) {}

  __device__ __half2 on(__half2 values, std::uint32_t row) const {
    if (first_ == kNoOffset) return values;
    const unsigned bits = bits_of(load_value<Frames>(syndrome_address<Frames>(first_, row)));
    return pair_of(bits_of(values) | (bits << row % kRowsInASyndromeColumn & kPairSigns));
  }

 private:
  std::uint32_t first_;
};

}  // namespace parifold::cuda
