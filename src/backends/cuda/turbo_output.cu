// From slots to the caller's arrays.
#include <cuda_fp16.h>

#include <algorithm>

#include "backends/cuda/turbo_round.cuh"

namespace parifold::cuda {
namespace {

using turbo::kOctetSteps;

constexpr unsigned kVariableThreads = 128;
constexpr unsigned kMostJoiningWarps = 16;

// Writes what is asked for of a block's variables.
class VariableWriter {
 public:
  __device__ explicit VariableWriter(const RoundBlock& block)
      : block_(block), slot_(block.slot()), batch_(block.job.batch) {}

  // The whole thread block calls this.
  __device__ void write_beliefs() const {
    const std::uint32_t k = block_.group.k;
    const float nats_per_unit = slot_.state().nats_per_unit;
    const auto write = [&](std::size_t variable, std::uint32_t place, std::uint32_t step) {
      const __half belief = __ushort_as_half(slot_.beliefs()[place].steps[step % kOctetSteps]);
      const bool filler = variable % 3 == 0 && variable / 3 < block_.series.fillers;
      write_soft(variable, filler ? kCertainLlr
                                  : bounded_llr(__half2float(belief) * nats_per_unit +
                                                slot_.excess()[variable]));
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
  __device__ void write_encoded(unsigned encoder, bool as_certain) const {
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
    turbo::encode_steps(k, encoder, start_of(lane), end, state, input_at,
                        [&](std::size_t variable, unsigned bit) {
                          if (block_.job.unpacked) write_bit(variable, bit);
                          if (as_certain)
                            write_soft(variable, bit != 0 ? -kCertainLlr : kCertainLlr);
                        });
  }

 private:
  __device__ std::uint32_t place_of(std::uint32_t stream, std::uint32_t step) const {
    return turbo::place_of_octet(block_.group.windows(), stream, step / kOctetSteps);
  }

  __device__ std::uint32_t interleaved(std::uint32_t step) const {
    return turbo::bit_at_address(
        block_.group.addresses[place_of(1, step)].steps[step % kOctetSteps]);
  }

  // Calls `visit` with the index, in the frame, of each sent bit that carries the variable.
  template <class Visit>
  __device__ void for_each_sent(std::uint32_t variable, Visit visit) const {
    const BlockSeries& series = block_.series;
    const std::uint32_t place = series.places != nullptr ? series.places[variable] : variable;
    for (std::uint32_t sent = first_sent_from(place, series.start, series.buffer_size);
         sent < series.sent; sent += series.buffer_size)
      visit(series.first_sent + sent);
  }

  __device__ void write_soft(std::uint32_t variable, float posterior) const {
    if (batch_.soft) batch_.soft[block_.frame][block_.series.first_variable + variable] = posterior;
    if (!batch_.extrinsic) return;
    for_each_sent(variable, [&](std::uint32_t sent) {
      const float value = input_value(batch_.format.encoding, batch_.input[block_.frame], sent);
      batch_.extrinsic[block_.frame][sent] =
          posterior - bounded_llr(raw_llr(batch_.format.probabilities, value, block_.gain()));
    });
  }

  __device__ void write_bit(std::uint32_t variable, unsigned bit) const {
    std::uint8_t* const unpacked = block_.job.unpacked[block_.frame];
    const auto write = [&](std::uint32_t index) {
      unpacked[index] = static_cast<std::uint8_t>(bit);
    };
    if (block_.job.selects_sent) {
      for_each_sent(variable, write);
    } else {
      write(block_.series.first_variable + variable);
    }
  }

  const RoundBlock& block_;
  turbo::Slot slot_;
  const Batch& batch_;
};

__global__ void __launch_bounds__(kVariableThreads) write_variables(TurboRound round) {
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  const VariableWriter writer(block);
  const bool as_certain = block.group.soft && block.slot().state().passed != 0;
  if (block.group.soft && !as_certain) writer.write_beliefs();
  const unsigned warp = threadIdx.x / kWarpSize;
  if (warp < 2 && (as_certain || block.job.unpacked)) writer.write_encoded(warp, as_certain);
}

// What the blocks of a frame add up to.
struct FrameTally {
  std::uint32_t iterations;
  std::uint32_t unsatisfied;
  std::uint32_t nans;
  std::uint32_t remainder;
};

// A warp calls this. A transport block's parts are whole bytes, so each starts on one.
__device__ void write_message(const RoundBlock& block, const std::uint8_t* bits) {
  const BlockSeries series = block.series;
  const FrameArray<std::uint8_t> messages = block.job.batch.bits;
  const std::uint32_t first = series.first_payload_bit / 8;
  const std::uint32_t end =
      min(first + (series.payload_bits + 7) / 8, static_cast<std::uint32_t>(messages.stride));
  const std::uint32_t block_bytes = block.group.k / 8;
  const std::uint32_t shift = series.fillers % 8;
  std::uint8_t* const message = messages[block.frame];
#pragma unroll 8
  for (std::uint32_t byte = first + threadIdx.x % kWarpSize; byte < end; byte += kWarpSize) {
    const std::uint32_t from = byte - first + series.fillers / 8;
    const unsigned next = shift != 0 && from + 1 < block_bytes ? __ldg(bits + from + 1) : 0;
    message[byte] = static_cast<std::uint8_t>((__ldg(bits + from) << 8 | next) << shift >> 8);
  }
}

// A warp calls this. Each lane returns its piece's share of the transport block's remainder.
__device__ std::uint32_t share_of_remainder(const RoundBlock& block, const std::uint8_t* bits,
                                            const CrcPowers* tables) {
  const Crc crc = block.job.transport_crc;
  const CrcPowers& powers = tables[static_cast<unsigned>(crc)];
  const BlockSeries& last = (&block.series)[block.job.blocks - 1 - block.index];
  const std::uint32_t bytes = block.series.payload_bits / 8;
  const unsigned lane = threadIdx.x % kWarpSize;
  const std::uint32_t end = (lane + 1) * bytes / kWarpSize;
  const std::uint32_t after =
      (last.first_payload_bit + last.payload_bits - block.series.first_payload_bit) / 8 - end;
  const std::uint32_t weight =
      crc_product(crc, powers.low[after % kCrcPowers], powers.high[after / kCrcPowers]);
  bits += block.series.fillers / 8;
  std::uint32_t remainder = 0;
#pragma unroll 4
  for (std::uint32_t byte = lane * bytes / kWarpSize; byte < end; ++byte)
    remainder = append_weighted(remainder, __ldg(bits + byte), weight, polynomial_of(crc));
  return remainder;
}

// A warp calls this.
__device__ void join(const RoundBlock& block, const CrcPowers* powers, FrameTally& tally) {
  const Batch& batch = block.job.batch;
  const turbo::Slot slot = block.slot();
  const turbo::SlotState state = slot.state();
  if (batch.bits && batch.selection.is_message) write_message(block, slot.bits());
  // A single block has already been checked by the transport block's CRC.
  if (block.job.blocks > 1)
    atomicXor(&tally.remainder, share_of_remainder(block, slot.bits(), powers));
  if (threadIdx.x % kWarpSize != 0) return;
  atomicMax(&tally.iterations, state.iterations);
  atomicAdd(&tally.unsatisfied, state.unsatisfied);
  atomicAdd(&tally.nans, state.nans);
  if (batch.blocks_ok) batch.blocks_ok[block.frame][block.index] = state.unsatisfied == 0 ? 1 : 0;
}

// A warp calls this. Only a CRC lets a block pass.
__device__ void remember(const RoundBlock& block, bool distrust) {
  const turbo::Slot slot = block.slot();
  const HarqArrays& harq = block.job.harq;
  const bool passed = slot.state().unsatisfied == 0 && !distrust && block.group.crc != Crc::none;
  const std::uint32_t kept = passed ? block.group.k / 8 : 0;
  std::uint8_t* const bits = harq.bits + block.in_harq() * turbo::kLargestBlockBytes;
  const unsigned lane = threadIdx.x % kWarpSize;
#pragma unroll 8
  for (std::uint32_t byte = lane; byte < turbo::kLargestBlockBytes; byte += kWarpSize)
    bits[byte] = byte < kept ? __ldg(slot.bits() + byte) : 0;
  if (lane == 0) harq.passed[block.in_harq()] = passed ? 1 : 0;
}

// A thread block takes a frame, and a warp one of its blocks at a time.
__global__ void __launch_bounds__(kMostJoiningWarps* kWarpSize)
    join_blocks(TurboRound round, const CrcPowers* powers) {
  __shared__ FrameTally tally;
  const RoundJob& job = owner_of(blockIdx.x, round.jobs, round.job_count, &RoundJob::first_frame);
  const std::uint32_t frame = blockIdx.x - job.first_frame;
  const auto for_each_block = [&](auto visit) {
    for (std::uint32_t i = threadIdx.x / kWarpSize; i < job.blocks; i += blockDim.x / kWarpSize)
      visit(RoundBlock(round, job, frame, i));
  };
  if (threadIdx.x == 0) tally = {};
  __syncthreads();
  for_each_block([&](const RoundBlock& block) { join(block, powers, tally); });
  __syncthreads();

  const std::uint32_t unsatisfied = tally.unsatisfied + (tally.remainder != 0 ? 1 : 0);
  if (threadIdx.x == 0 && job.batch.outcomes) {
    store_outcome(job.batch.outcomes[frame],
                  {unsatisfied == 0, tally.iterations, unsatisfied, tally.nans});
  }
  // If all blocks passed and the whole still fails, one of them is wrong.
  const bool distrust = tally.unsatisfied == 0 && unsatisfied != 0;
  if (job.harq.passed != nullptr)
    for_each_block([&](const RoundBlock& block) { remember(block, distrust); });
  if (!job.unpacked) return;
  const std::uint8_t* const unpacked = job.unpacked[frame];
  for (std::size_t byte = threadIdx.x; byte < job.batch.bits.stride; byte += blockDim.x) {
    job.batch.bits[frame][byte] =
        pack_byte(byte, job.unpacked.stride, [&](std::size_t i) { return unpacked[i] != 0; });
  }
}

}  // namespace

void empty_slots(cudaStream_t stream, const TurboRound& round, const CrcPowers* powers) {
  if (round.soft || round.unpacked)
    write_variables<<<round.blocks, kVariableThreads, 0, stream>>>(round);
  const unsigned warps = std::min(round.most_blocks_in_a_frame, kMostJoiningWarps);
  join_blocks<<<round.frames, warps * kWarpSize, 0, stream>>>(round, powers);
}

}  // namespace parifold::cuda
