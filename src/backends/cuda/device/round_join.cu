// From the blocks' decisions to the frames' bits and outcomes.
#include <algorithm>

#include "backends/cuda/device/round.cuh"

namespace parifold::cuda {
namespace {

constexpr unsigned kMostJoiningWarps = 32;

// What the blocks of a frame add up to.
struct FrameTally {
  std::uint32_t iterations;
  std::uint32_t unsatisfied;
  std::uint32_t nans;
  std::uint32_t remainder;
};

// The bytes of the message and its CRC that start in one block.
class PayloadBytes {
 public:
  __device__ PayloadBytes(const Round& round, const RoundBlock& block)
      : bits_(block.bits()),
        last_byte_((block.group.k - 1) / 8),
        first_((block.series.first_payload_bit + 7) / 8),
        end_bit_(block.series.first_payload_bit + block.series.payload_bits),
        offset_(block.series.first_content - block.series.first_payload_bit) {
    if (end_bit_ % 8 == 0 || block.index + 1 == block.job.blocks) return;
    // Only NR cuts a frame within a byte, and its blocks start with their content.
    next_ = RoundBlock(round, block.job, block.frame, block.index + 1).bits()[0] >> end_bit_ % 8;
  }

  __device__ std::uint32_t first() const { return first_; }
  __device__ std::uint32_t end() const { return (end_bit_ + 7) / 8; }

  __device__ std::uint32_t operator[](std::uint32_t byte) const {
    const std::uint32_t from = 8 * byte + offset_;
    const unsigned two =
        __ldg(bits_ + from / 8) << 8 | __ldg(bits_ + min(from / 8 + 1, last_byte_));
    const unsigned own = two << from % 8 >> 8 & 0xFF;
    return byte == end_bit_ / 8 ? (own & 0xFF00 >> end_bit_ % 8) | next_ : own;
  }

 private:
  const std::uint8_t* bits_;
  std::uint32_t last_byte_;
  std::uint32_t first_;
  std::uint32_t end_bit_;
  // From a bit of the payload to its place in the block, modulo 2^32.
  std::uint32_t offset_;
  // What the next block adds to the last byte.
  std::uint32_t next_ = 0;
};

// A warp calls this.
__device__ void write_message(const RoundBlock& block, const PayloadBytes& payload) {
  const FrameArray<std::uint8_t> messages = block.job.batch.bits;
  const std::uint32_t end = min(payload.end(), static_cast<std::uint32_t>(messages.stride));
  std::uint8_t* const message = messages[block.frame];
#pragma unroll 8
  for (std::uint32_t byte = payload.first() + threadIdx.x % kWarpSize; byte < end;
       byte += kWarpSize)
    message[byte] = static_cast<std::uint8_t>(payload[byte]);
}

// A warp calls this. Each lane returns its piece's share of the transport block's remainder.
__device__ std::uint32_t share_of_remainder(const RoundBlock& block, const PayloadBytes& payload,
                                            const CrcPowers* tables) {
  const Crc crc = block.job.transport_crc;
  const CrcPowers& powers = tables[static_cast<unsigned>(crc)];
  const BlockSeries& last = (&block.series)[block.job.blocks - 1 - block.index];
  const auto start_of = [&](unsigned lane) {
    return payload.first() + lane * (payload.end() - payload.first()) / kWarpSize;
  };
  const unsigned lane = threadIdx.x % kWarpSize;
  const std::uint32_t end = start_of(lane + 1);
  const std::uint32_t after = (last.first_payload_bit + last.payload_bits) / 8 - end;
  const std::uint32_t weight =
      crc_product(crc, powers.low[after % kCrcPowers], powers.high[after / kCrcPowers]);
  std::uint32_t remainder = 0;
#pragma unroll 4
  for (std::uint32_t byte = start_of(lane); byte < end; ++byte)
    remainder = append_weighted(remainder, payload[byte], weight, polynomial_of(crc));
  return remainder;
}

// A warp calls this.
__device__ void join(const Round& round, const RoundBlock& block, const CrcPowers* powers,
                     FrameTally& tally) {
  const Batch& batch = block.job.batch;
  const BlockState state = block.state();
  const PayloadBytes payload(round, block);
  if (batch.bits && batch.selection.is_message) write_message(block, payload);
  // A single block has already been checked by the transport block's CRC.
  if (block.job.blocks > 1) atomicXor(&tally.remainder, share_of_remainder(block, payload, powers));
  if (threadIdx.x % kWarpSize != 0) return;
  atomicMax(&tally.iterations, state.iterations);
  atomicAdd(&tally.unsatisfied, state.unsatisfied);
  atomicAdd(&tally.nans, state.nans);
  if (batch.blocks_ok) batch.blocks_ok[block.frame][block.index] = state.unsatisfied == 0 ? 1 : 0;
}

// A warp calls this. Only a CRC lets a block pass.
__device__ void remember(const RoundBlock& block, bool distrust) {
  const HarqArrays& harq = block.job.harq;
  const bool passed = block.state().unsatisfied == 0 && !distrust && block.group.crc != Crc::none;
  const std::uint32_t kept = passed ? (block.group.k + 7) / 8 : 0;
  const std::uint32_t room = harq.block_bytes;
  const std::uint8_t* const bits = block.bits();
  std::uint8_t* const stored = block.harq_bits();
  const unsigned lane = threadIdx.x % kWarpSize;
#pragma unroll 8
  for (std::uint32_t byte = lane; byte < room; byte += kWarpSize)
    stored[byte] = byte < kept ? __ldg(bits + byte) : 0;
  if (lane == 0) harq.passed[block.in_job()] = passed ? 1 : 0;
}

// A thread block takes a frame, and a warp one of its blocks at a time.
__global__ void __launch_bounds__(kMostJoiningWarps* kWarpSize)
    join_frames(Round round, const CrcPowers* powers) {
  __shared__ FrameTally tally;
  const RoundJob& job = owner_of(blockIdx.x, round.jobs, round.job_count, &RoundJob::first_frame);
  const std::uint32_t frame = blockIdx.x - job.first_frame;
  const auto for_each_block = [&](auto visit) {
    for (std::uint32_t i = threadIdx.x / kWarpSize; i < job.blocks; i += blockDim.x / kWarpSize)
      visit(RoundBlock(round, job, frame, i));
  };
  if (threadIdx.x == 0) tally = {};
  __syncthreads();
  for_each_block([&](const RoundBlock& block) { join(round, block, powers, tally); });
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

void join_blocks(cudaStream_t stream, const Round& round, const CrcPowers* powers) {
  const unsigned warps = std::min(round.most_blocks_in_a_frame, kMostJoiningWarps);
  join_frames<<<round.frames, warps * kWarpSize, 0, stream>>>(round, powers);
}

}  // namespace parifold::cuda
