// From a team's records to the caller's arrays.
#pragma once

#include "backends/cuda/team_input.cuh"
#include "backends/cuda/team_verdicts.cuh"

namespace parifold::cuda {

// A frame that is done rides along with the others, but is not written again.
template <class Frames>
class TeamOutput {
 public:
  __device__ TeamOutput(TeamState& team, std::uint32_t done)
      : team_(team),
        batch_(team.call.batch),
        layout_(team.call.tables.layout),
        seat_(layout_),
        stack_at_(seat_.stack * layout_.pitch),
        own_done_(done >> seat_.stack * kFrames & ((1U << kFrames) - 1)) {}

  // The whole team calls this.
  __device__ void store(std::uint32_t failing, std::uint32_t iterations) const {
    if (own_done_ != 0 && batch_.bits) store_bits();
    if (team_.call.states && team_.call.crc_weights == nullptr) count_undecided();
#pragma unroll 1
    for (unsigned half = 0; half < kFrames; ++half) {
      if (!is_done(half)) continue;
      if (batch_.soft) store_soft(half);
      if (batch_.extrinsic) store_extrinsic(half);
      if (seat_.lane == 0) store_verdict(own(half), (failing >> own(half) & 1) != 0, iterations);
    }
  }

 private:
  static constexpr unsigned kFrames = Frames::kFrames;

  __device__ bool is_done(unsigned half) const { return (own_done_ >> half & 1) != 0; }
  __device__ std::uint32_t own(unsigned half) const { return seat_.stack * kFrames + half; }
  __device__ std::size_t frame(unsigned half) const { return team_.frame(own(half)); }

  __device__ float value_at(std::uint32_t place, unsigned half) const {
    const __half2 pair = load_value<Frames>(stack_at_ + place);
    return half == 0 ? __low2float(pair) : __high2float(pair);
  }

  __device__ std::array<std::uint32_t, 8> places_of_byte(const BitSelection& selection,
                                                         std::uint32_t byte) const {
    const std::uint32_t* const places = team_.call.tables.variable_places;
    if (selection.positions == nullptr) {
      const uint4 first = __ldg(reinterpret_cast<const uint4*>(places) + 2 * byte);
      const uint4 second = __ldg(reinterpret_cast<const uint4*>(places) + 2 * byte + 1);
      return {first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w};
    }
    std::array<std::uint32_t, 8> chosen;
#pragma unroll
    for (unsigned i = 0; i < 8; ++i)
      chosen[i] = places[selection.positions[min(8 * byte + i, selection.count - 1)]];
    return chosen;
  }

  __device__ void store_bits() const {
    const BitSelection selection = batch_.selection;
    const std::uint32_t lanes = layout_.lanes;
    const std::array<std::uint8_t*, 2> targets = {batch_.bits[frame(0)],
                                                  batch_.bits[frame(kFrames - 1)]};
#pragma unroll 1
    for (std::uint32_t byte = seat_.lane; 8 * byte < selection.count; byte += lanes) {
      const auto places = places_of_byte(selection, byte);
      unsigned bits = 0;
#pragma unroll
      for (unsigned i = 0; i < 8; ++i)
        bits |= __hlt2_mask(load_value<Frames>(stack_at_ + places[i]), pair_of(0)) & kOneInEachHalf
                                                                                         << (7 - i);
      const unsigned wanted = 0xFF00U >> min(selection.count - 8 * byte, 8U);
#pragma unroll
      for (unsigned half = 0; half < kFrames; ++half) {
        if (is_done(half))
          targets[half][byte] = static_cast<std::uint8_t>(bits >> 16 * half & wanted);
      }
    }
  }

  __device__ void store_soft(unsigned half) const {
    float* const soft = batch_.soft[frame(half)];
    for (std::uint32_t i = seat_.lane; i < layout_.variables; i += layout_.lanes)
      soft[i] = value_at(__ldg(team_.call.tables.variable_places + i), half) * kLn2;
  }

  __device__ void store_extrinsic(unsigned half) const {
    const std::byte* const input = batch_.input[frame(half)];
    float* const extrinsic = batch_.extrinsic[frame(half)];
    for (std::uint32_t i = seat_.lane; i < layout_.sent; i += layout_.lanes) {
      unsigned nans = 0;
      const float llr =
          log2_llr(batch_.format.probabilities, input_value(batch_.format.encoding, input, i),
                   team_.gains[own(half)]);
      extrinsic[i] = (value_at(__ldg(team_.call.tables.input_places + i), half) -
                      __low2float(prior_of(llr, 0, nans))) *
                     kLn2;
    }
  }

  __device__ void count_undecided() const {
    unsigned counts = 0;
    for_own_message_bits<Frames>(team_.call, seat_, [&](std::uint32_t /*bit*/, __half2 value) {
      counts += __heq2_mask(value, pair_of(0)) & kOneInEachHalf;
    });
    add_halves<Frames>(team_.undecided, seat_,
                       counts & ((is_done(0) ? 0xFFFFU : 0) | (is_done(1) ? 0xFFFF0000U : 0)));
    __syncthreads();
  }

  // Every variable that is put out is in a row that is tested, so the rows say if any is undecided.
  __device__ void store_verdict(std::uint32_t own, bool fails, std::uint32_t iterations) const {
    const TeamCall& call = team_.call;
    const std::uint32_t unsatisfied = !fails                        ? 0
                                      : call.crc_weights != nullptr ? 1
                                                                    : team_.unsatisfied[own];
    if (batch_.outcomes)
      store_outcome(batch_.outcomes[team_.frame(own)],
                    {!fails, iterations, unsatisfied, team_.nans[own]});
    if (!call.states) return;
    SlotState& state = *call.states[team_.frame(own)];
    state.iterations = iterations;
    state.unsatisfied = unsatisfied;
    state.undecided = team_.undecided[own];
  }

  TeamState& team_;
  const Batch& batch_;
  const TeamLayout& layout_;
  Seat seat_;
  std::uint32_t stack_at_;
  // A bit for each half.
  unsigned own_done_;
};

}  // namespace parifold::cuda
