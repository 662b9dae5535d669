// What follows a turbo block's iterations: its soft output, its bits encoded again, and the
// comparisons of those with the input.
#include <cuda_fp16.h>

#include "backends/cuda/device/round_repeats.cuh"
#include "backends/cuda/turbo/recovery.cuh"
#include "backends/cuda/turbo/turbo.hpp"
#include "stages/evidence.h"

namespace parifold::cuda {
namespace {

using turbo::kSubwindowSteps;

constexpr unsigned kVariableThreads = 128;

// Writes what is asked for of a block's variables.
class VariableWriter {
 public:
  __device__ explicit VariableWriter(const RoundBlock& block)
      : block_(block), workspace_(turbo::workspace_of(block.group, block.in_group())) {}

  // The whole thread block calls this.
  __device__ void write_beliefs() const {
    const std::uint32_t k = block_.group.k;
    const float nats_per_unit = workspace_.state().factor / workspace_.state().units;
    const auto write = [&](std::size_t variable, std::uint32_t place, std::uint32_t step) {
      const __half belief =
          __ushort_as_half(workspace_.beliefs()[place].steps[step % kSubwindowSteps]);
      const bool filler = variable % 3 == 0 && variable / 3 < block_.series.fillers;
      write_soft(block_, variable,
                 filler ? kCertainLlr
                        : bounded_llr(__half2float(belief) * nats_per_unit +
                                      workspace_.excess()[variable]));
    };
    for (std::uint32_t step = threadIdx.x; step < k; step += blockDim.x) {
      for (std::uint32_t stream = 0; stream < 3; ++stream) {
        write(stream == 0 ? 3 * interleaved(step) : 3 * step + stream, place_of(stream, step),
              step);
      }
    }
    if (3 * k + threadIdx.x < turbo::variables(k))
      write(3 * k + threadIdx.x, workspace_.tail_place() + threadIdx.x / kSubwindowSteps,
            threadIdx.x);
  }

  // The first two warps each run one encoder over the bits. It is linear, so each lane runs its
  // steps from state zero first, to find the state that the next one starts in.
  template <class Visit>
  __device__ void encode(const std::uint8_t* bits, Visit visit) const {
    const unsigned encoder = threadIdx.x / kWarpSize;
    if (encoder >= 2) return;
    const std::uint32_t k = block_.group.k;
    const unsigned lane = threadIdx.x % kWarpSize;
    const auto start_of = [&](unsigned of_lane) { return of_lane * k / kWarpSize; };
    const auto input_at = [&](std::size_t step) {
      return get_bit(bits, encoder == 0 ? step : interleaved(step));
    };
    const unsigned from_zero = turbo::encode_steps(k, encoder, start_of(lane), start_of(lane + 1),
                                                   0, input_at, [](std::size_t, unsigned) {});
    unsigned state = 0;
    for (unsigned other = 0; other + 1 < kWarpSize; ++other) {
      const unsigned added = __shfl_sync(kWholeWarp, from_zero, static_cast<int>(other));
      if (other >= lane) continue;
      // Without input, the states go round in 7 steps.
      for (unsigned idle = (start_of(other + 1) - start_of(other)) % 7; idle > 0; --idle)
        state = turbo::next_state(state, 0);
      state ^= added;
    }
    const std::uint32_t end = lane + 1 < kWarpSize ? start_of(lane + 1) : k + turbo::kTailSteps;
    turbo::encode_steps(k, encoder, start_of(lane), end, state, input_at,
                        [&](std::size_t variable, unsigned bit) {
                          visit(static_cast<std::uint32_t>(variable), bit);
                        });
  }

  // As stages/evidence.h has it. The whole thread block calls this.
  __device__ void require_evidence() const {
    __shared__ int all[EVIDENCE_SCALES];
    if (threadIdx.x < EVIDENCE_SCALES) all[threadIdx.x] = 0;
    __syncthreads();
    BlockState& state = workspace_.state();
    const float* const sums = block_.harq_sums();
    std::array<int, EVIDENCE_SCALES> own{};
    encode(workspace_.bits(), [&](std::uint32_t variable, unsigned bit) {
      std::uint32_t nans = 0;
      const float sum =
          sums != nullptr ? sums[variable]
                          : with_input(block_, block_.series, variable, 0, state.input_gain, nans);
      const float llr =
          turbo_fillers_of(block_.series)(variable) ? kCertainLlr : sum * state.factor;
#pragma unroll
      for (int scale = 0; scale < EVIDENCE_SCALES; ++scale)
        own[scale] += common::evidence_of(bit != 0 ? -llr : llr, scale);
    });
    for (int scale = 0; scale < EVIDENCE_SCALES; ++scale) atomicAdd(&all[scale], own[scale]);
    __syncthreads();
    if (threadIdx.x == 0 && !common::beats_noise(max(max(all[0], all[1]), all[2]),
                                                 block_.group.k + block_.series.fillers))
      state.unsatisfied = 1;
  }

 private:
  __device__ std::uint32_t place_of(std::uint32_t stream, std::uint32_t step) const {
    return turbo::place_of_subwindow(turbo::windows_of(block_.group.k), stream,
                                     step / kSubwindowSteps);
  }

  __device__ std::uint32_t interleaved(std::uint32_t step) const {
    return turbo::bit_at_address(
        turbo::addresses_of(block_.group)[place_of(1, step)].steps[step % kSubwindowSteps]);
  }

  const RoundBlock& block_;
  turbo::Workspace workspace_;
};

__global__ void __launch_bounds__(kVariableThreads) write_variables(Round round) {
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  const VariableWriter writer(block);
  const auto encode = [&](const std::uint8_t* bits, auto visit) { writer.encode(bits, visit); };
  if (block.series.needs_evidence && block.state().unsatisfied == 0) writer.require_evidence();
  if (block.state().repeats != 0)
    settle_repeat(block, true, encode, turbo_fillers_of(block.series));
  if (block.group.soft && block.state().passed == 0) writer.write_beliefs();
  if (needs_encoding(block)) {
    encode(block.bits(),
           [&](std::uint32_t variable, unsigned bit) { write_encoded_bit(block, variable, bit); });
  }
}

}  // namespace

void write_turbo_variables(cudaStream_t stream, const Round& round) {
  if (round.soft || round.unpacked || round.compares)
    write_variables<<<round.blocks, kVariableThreads, 0, stream>>>(round);
}

}  // namespace parifold::cuda
