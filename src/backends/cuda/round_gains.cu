// Each frame's gain. Its blocks are summed apart, so that one long frame keeps the device busy.
#include "backends/cuda/round.cuh"
#include "plan/harq_state.hpp"

namespace parifold::cuda {
namespace {

constexpr unsigned kSumThreads = 512;

__device__ void set_gain(const RoundJob& job, std::size_t frame, const MagnitudeSum& sum) {
  const bool has_harq = job.harq.scales != nullptr;
  float first_scale = has_harq && !job.harq.fresh ? job.harq.scales[frame] : 0;
  job.gains[frame] = transmission_gain(job.batch.format, sum, first_scale);
  if (has_harq) job.harq.scales[frame] = first_scale;
}

__global__ void __launch_bounds__(kSumThreads) sum_blocks(Round round) {
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  if (block.job.gains == nullptr) return;
  const InputFormat format = block.job.batch.format;
  const std::byte* const input = block.job.batch.input[block.frame];
  const std::uint32_t first = block.series.first_sent;
  const MagnitudeSum sum = sum_magnitudes(block.series.sent, [&](std::uint32_t i) {
    return raw_llr(format.probabilities, input_value(format.encoding, input, first + i), 1);
  });
  if (threadIdx.x != 0) return;
  if (block.job.blocks == 1) {
    set_gain(block.job, block.frame, sum);
  } else {
    block.job.magnitudes[block.in_job()] = sum;
  }
}

// A warp takes a frame.
__global__ void __launch_bounds__(kWarpSize) sum_frames(Round round) {
  const RoundJob& job = owner_of(blockIdx.x, round.jobs, round.job_count, &RoundJob::first_frame);
  if (job.gains == nullptr || job.blocks == 1) return;
  const std::size_t frame = blockIdx.x - job.first_frame;
  MagnitudeSum sum;
  for (std::uint32_t index = threadIdx.x; index < job.blocks; index += kWarpSize)
    sum.add(job.magnitudes[frame * job.blocks + index]);
  sum = sum_over_warp(sum);
  if (threadIdx.x == 0) set_gain(job, frame, sum);
}

}  // namespace

void find_gains(cudaStream_t stream, const Round& round) {
  if (!round.gains) return;
  sum_blocks<<<round.blocks, kSumThreads, 0, stream>>>(round);
  if (round.most_blocks_in_a_frame > 1) sum_frames<<<round.frames, kWarpSize, 0, stream>>>(round);
}

}  // namespace parifold::cuda
