// Which of a team's frames are done. The whole team calls each function, after a wait.
#pragma once

#include "backends/cuda/team_state.cuh"

namespace parifold::cuda {

// In each half, how many of this thread's checks fail or hold an undecided variable.
template <class Frames>
__device__ unsigned count_unsatisfied(const TeamCall& call, std::uint32_t first_row,
                                      std::uint32_t end_row) {
  const TeamLayout& layout = call.tables.layout;
  const Ring ring(layout);
  const SyndromeSigns<Frames> syndrome(call, ring);
  unsigned counts = 0;
#pragma unroll 1
  for (std::uint32_t row = first_row; row < end_row; ++row) {
    const TeamStep test = on_chip<TeamStep>(layout.tests_at + row * sizeof(TeamStep));
    __half2 least = syndrome.on(certain_zeros(), row);
    if (row == 0 && layout.open_edge != kNoOffset && threadIdx.x >= layout.stacks)
      least = signed_least(least, load_value<Frames>(ring.address(layout.open_edge)));
#pragma unroll 2
    for (std::uint32_t quad = 0; quad * kQuadEdges < test.count; ++quad) {
      std::array<std::uint32_t, kQuadEdges> addresses;
      ring.locate(test.first_quad + quad, addresses);
#pragma unroll
      for (const std::uint32_t address : addresses)
        least = signed_least(least, load_value<Frames>(address));
    }
    counts += __hle2_mask(least, pair_of(0)) & kOneInEachHalf;
  }
  return counts;
}

// Most tests fail, and the first rows are enough to tell. Only the last one's count is wanted.
template <class Frames>
__device__ std::uint32_t failing_checks(TeamState& team, Ballot& ballot, std::uint32_t running,
                                        bool last) {
  constexpr std::uint32_t kGrowth = 4;
  const Seat seat(team.call.tables.layout);
  const std::uint32_t rows = team.call.tested_rows;
  std::uint32_t failing = 0;
  for (std::uint32_t first = 0, end = last ? rows : 1; first < rows && (running & ~failing) != 0;
       end *= kGrowth) {
    const unsigned counts = count_unsatisfied<Frames>(team.call, first, min(end, rows));
    if (last) add_halves<Frames>(team.unsatisfied, seat, counts);
    failing |= ballot.any(frames_with<Frames>(seat, counts));
    first = end;
  }
  return failing;
}

// Calls `visit(bit, value)` on this thread's share of the first k variables.
template <class Frames, class Visit>
__device__ void for_own_message_bits(const TeamCall& call, const Seat& seat, Visit visit) {
  const TeamLayout& layout = call.tables.layout;
  const std::uint32_t k = call.k;
  const std::uint32_t lanes = layout.lanes;
  std::uint32_t address = threadIdx.x * layout.pitch + layout.first_column;
#pragma unroll 8
  for (std::uint32_t bit = seat.lane; bit < k;
       bit += lanes, address += sizeof(typename Frames::Value))
    visit(bit, load_value<Frames>(address));
}

// A warp's threads of one stack would otherwise queue at one word.
__device__ inline void add_remainder(std::uint32_t& total, const Seat& seat, std::uint32_t share) {
#if __CUDA_ARCH__ >= 800
  const unsigned peers = __match_any_sync(__activemask(), seat.stack);
  share = __reduce_xor_sync(peers, share);
  if (threadIdx.x % warpSize != __ffs(static_cast<int>(peers)) - 1) return;
#endif
  atomicXor(&total, share);
}

// Fillers are zeros, which may follow a CRC without changing whether it holds.
template <class Frames>
__device__ std::uint32_t failing_crcs(TeamState& team, Ballot& ballot) {
  const Seat seat(team.call.tables.layout);
  const std::uint32_t* const last_weight = team.call.crc_weights + team.call.k - 1;
  std::array<std::uint32_t, 2> shares{};
  unsigned undecided = 0;
  for_own_message_bits<Frames>(team.call, seat, [&](std::uint32_t bit, __half2 value) {
    const std::uint32_t weight = __ldg(last_weight - bit);
    // An undecided bit fails the block, whichever sign its zero has.
    shares[0] ^= (bits_of(value) & 0x8000U) != 0 ? weight : 0;
    shares[1] ^= bits_of(value) >> 31 != 0 ? weight : 0;
    undecided |= __heq2_mask(value, pair_of(0));
  });
  std::uint32_t* const remainders = &team.remainders[seat.stack * Frames::kFrames];
  for (unsigned half = 0; half < Frames::kFrames; ++half)
    add_remainder(remainders[half], seat, shares[half]);
  __syncthreads();
  for (unsigned half = 0; half < Frames::kFrames && seat.lane == 0; ++half) {
    if (remainders[half] != 0) undecided |= 1U << 16 * half;
    remainders[half] = 0;
  }
  return ballot.any(frames_with<Frames>(seat, undecided));
}

}  // namespace parifold::cuda
