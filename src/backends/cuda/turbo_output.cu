// A turbo block's soft output, and its bits encoded again.
#include <cuda_fp16.h>

#include "backends/cuda/round.cuh"
#include "backends/cuda/turbo.hpp"

namespace parifold::cuda {
namespace {

using turbo::kOctetSteps;

constexpr unsigned kVariableThreads = 128;

// Writes what is asked for of a block's variables.
class VariableWriter {
 public:
  __device__ explicit VariableWriter(const RoundBlock& block)
      : block_(block), slot_(turbo::slot_of(block.group, block.in_group())) {}

  // The whole thread block calls this.
  __device__ void write_beliefs() const {
    const std::uint32_t k = block_.group.k;
    const float nats_per_unit = slot_.state().nats_per_unit;
    const auto write = [&](std::size_t variable, std::uint32_t place, std::uint32_t step) {
      const __half belief = __ushort_as_half(slot_.beliefs()[place].steps[step % kOctetSteps]);
      const bool filler = variable % 3 == 0 && variable / 3 < block_.series.fillers;
      write_soft(
          block_, variable,
          filler ? kCertainLlr
                 : bounded_llr(__half2float(belief) * nats_per_unit + slot_.excess()[variable]));
    };
    for (std::uint32_t step = threadIdx.x; step < k; step += blockDim.x) {
      for (std::uint32_t stream = 0; stream < 3; ++stream) {
        write(stream == 0 ? 3 * interleaved(step) : 3 * step + stream, place_of(stream, step),
              step);
      }
    }
    if (3 * k + threadIdx.x < turbo::variables(k))
      write(3 * k + threadIdx.x, slot_.tail_place() + threadIdx.x / kOctetSteps, threadIdx.x);
  }

  // A warp calls this, and encodes the decided bits again. The encoder is linear, so each lane
  // runs its steps from state zero first, to find the state that the next one starts in.
  __device__ void write_encoded(unsigned encoder) const {
    const std::uint32_t k = block_.group.k;
    const unsigned lane = threadIdx.x % kWarpSize;
    const auto start_of = [&](unsigned of_lane) { return of_lane * k / kWarpSize; };
    const auto input_at = [&](std::size_t step) {
      return get_bit(slot_.bits(), encoder == 0 ? step : interleaved(step));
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
    turbo::encode_steps(
        k, encoder, start_of(lane), end, state, input_at,
        [&](std::size_t variable, unsigned bit) { write_encoded_bit(block_, variable, bit); });
  }

 private:
  __device__ std::uint32_t place_of(std::uint32_t stream, std::uint32_t step) const {
    return turbo::place_of_octet(turbo::windows_of(block_.group.k), stream, step / kOctetSteps);
  }

  __device__ std::uint32_t interleaved(std::uint32_t step) const {
    return turbo::bit_at_address(
        turbo::addresses_of(block_.group)[place_of(1, step)].steps[step % kOctetSteps]);
  }

  const RoundBlock& block_;
  turbo::Slot slot_;
};

__global__ void __launch_bounds__(kVariableThreads) write_variables(Round round) {
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  const VariableWriter writer(block);
  if (block.group.soft && block.state().passed == 0) writer.write_beliefs();
  const unsigned warp = threadIdx.x / kWarpSize;
  if (warp < 2 && needs_encoding(block)) writer.write_encoded(warp);
}

}  // namespace

void write_turbo_variables(cudaStream_t stream, const Round& round) {
  if (round.soft || round.unpacked)
    write_variables<<<round.blocks, kVariableThreads, 0, stream>>>(round);
}

}  // namespace parifold::cuda
