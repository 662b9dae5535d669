// Which of a thread block's frames are done. The whole thread block calls each function, after a
// wait.
#pragma once

#include "backends/cuda/qc/state.cuh"

namespace parifold::cuda {

// The signed least of `least` and some posteriors of a check.
template <class Frames, std::size_t kCount>
__device__ __half2 with_posteriors(__half2 least,
                                   const std::array<std::uint32_t, kCount>& addresses) {
#pragma unroll
  for (const std::uint32_t address : addresses)
    least = signed_least(least, load_value<Frames>(address));
  return least;
}

// 1 in each half where such a check fails, or holds an undecided variable.
__device__ inline unsigned unsatisfied_by(__half2 least) {
  return __hle2_mask(least, pair_of(0)) & kOneInEachHalf;
}

// Most tests fail, and the first rows are enough to tell. Only the last one's count is wanted.
template <class Rows>
__device__ std::uint32_t failing_checks(const Rows& tests, CtaState& cta, Ballot& ballot,
                                        std::uint32_t running, bool last) {
  using Frames = typename Rows::Frames;
  constexpr std::uint32_t kGrowth = 4;
  const ThreadPosition position(cta.call.tables.layout);
  const std::uint32_t rows = cta.call.tested_rows;
  std::uint32_t failing = 0;
#pragma unroll 1
  for (std::uint32_t first = 0, end = last ? rows : 1; first < rows && (running & ~failing) != 0;
       end *= kGrowth) {
    const unsigned counts = tests.count_unsatisfied(first, min(end, rows));
    if (last) add_halves<Frames>(cta.unsatisfied, position, counts);
    failing |= ballot.any(frames_with<Frames>(position, counts));
    first = end;
  }
  return failing;
}

// Calls `visit(weight, value)` on this thread's share of the first k variables. The weight is the
// variable's in the CRC, if there is one.
template <class Frames, class Visit>
__device__ void for_own_message_bits(const QcCall& call, const ThreadPosition& position,
                                     Visit visit) {
  constexpr unsigned kRun = 11;
  const std::uint32_t k = call.k;
  const std::uint32_t lanes = call.tables.layout.lanes;
  const std::uint32_t stack_at = position.stack * call.tables.layout.pitch;
#pragma unroll 1
  for (std::uint32_t first = position.lane; first < k; first += kRun * lanes) {
    const auto places = entries_of<kRun>(call.tables.variable_places, first, lanes, k);
    std::array<std::uint32_t, kRun> weights{};
    if (call.crc_weights != nullptr) weights = entries_of<kRun>(call.crc_weights, first, lanes, k);
#pragma unroll
    for (unsigned i = 0; i < kRun; ++i) {
      const __half2 value = load_value<Frames>(stack_at + places[i]);
      visit(weights[i], first + i * lanes < k ? value : certain_zeros());
    }
  }
}

// Fillers are zeros at the end, which do a CRC no harm.
template <class Frames>
__device__ std::uint32_t failing_crcs(CtaState& cta, Ballot& ballot) {
  const ThreadPosition position(cta.call.tables.layout);
  std::array<std::uint32_t, 2> shares{};
  unsigned undecided = 0;
  for_own_message_bits<Frames>(cta.call, position, [&](std::uint32_t weight, __half2 value) {
    // An undecided bit fails the block, whichever sign its zero has.
    shares[0] ^= (bits_of(value) & 0x8000U) != 0 ? weight : 0;
    shares[1] ^= bits_of(value) >> 31 != 0 ? weight : 0;
    undecided |= __heq2_mask(value, pair_of(0));
  });
  std::uint32_t* const remainders = &cta.remainders[position.stack * Frames::kFrames];
  for (unsigned half = 0; half < Frames::kFrames; ++half)
    StackInWarp(position).add_remainder(remainders[half], shares[half]);
  __syncthreads();
  for (unsigned half = 0; half < Frames::kFrames && position.lane == 0; ++half) {
    if (remainders[half] != 0) undecided |= 1U << 16 * half;
    remainders[half] = 0;
  }
  return ballot.any(frames_with<Frames>(position, undecided));
}

}  // namespace parifold::cuda
