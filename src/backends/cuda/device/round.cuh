// Finding one's way in a round, on the device.
#pragma once

#include "backends/cuda/device/frame_io.cuh"
#include "backends/cuda/device/round.hpp"

namespace parifold::cuda {

// The last of `entries` whose `first` is at most `number`.
template <class Entry>
__device__ const Entry& owner_of(std::uint32_t number, const Entry* entries, std::uint32_t count,
                                 std::uint32_t Entry::* first) {
  while (count > 1) {
    const std::uint32_t half = count / 2;
    if (entries[half].*first <= number) entries += half;
    count -= half;
  }
  return *entries;
}

// One block of one frame.
struct RoundBlock {
  const RoundJob& job;
  std::size_t frame;
  std::uint32_t index;
  const BlockSeries& series;
  const BlockGroup& group;

  __device__ RoundBlock(const Round& round, const RoundJob& job, std::uint32_t frame,
                        std::uint32_t index)
      : job(job),
        frame(frame),
        index(index),
        series(round.series[job.first_series + index]),
        group(round.groups[series.group]) {}

  __device__ static RoundBlock numbered(const Round& round, std::uint32_t number) {
    const RoundJob& job = owner_of(number, round.jobs, round.job_count, &RoundJob::first_block);
    number -= job.first_block;
    return {round, job, number / job.blocks, number % job.blocks};
  }

  __device__ std::size_t in_group() const { return series.first_workspace + frame; }
  __device__ BlockState& state() const { return group.state(in_group()); }
  __device__ std::uint8_t* bits() const { return group.bits(in_group()); }
  __device__ std::size_t in_job() const { return frame * job.blocks + index; }
  // The block's sums in the job's HARQ buffer, or null.
  __device__ float* harq_sums() const {
    if (job.harq.soft == nullptr) return nullptr;
    return job.harq.soft + frame * job.variables + series.first_variable;
  }
  __device__ std::uint8_t* harq_bits() const {
    return job.harq.bits + in_job() * job.harq.block_bytes;
  }
  __device__ bool passed_earlier() const {
    return job.harq.passed != nullptr && !job.harq.fresh && job.harq.passed[in_job()] != 0;
  }
  // Whether every block of the frame did. The whole thread block calls this.
  __device__ bool repeats() const {
    if (!passed_earlier()) return false;
    bool all = true;
    for (std::uint32_t i = threadIdx.x; i < job.blocks; i += blockDim.x)
      all &= job.harq.passed[frame * job.blocks + i] != 0;
    return __syncthreads_and(all) != 0;
  }

  // The whole thread block calls this, for a block that did.
  __device__ void recall_bits() const {
    for (std::uint32_t byte = threadIdx.x; 8 * byte < group.k; byte += blockDim.x)
      bits()[byte] = harq_bits()[byte];
  }
};

// The first of the block's sent bits to carry a variable at `place` in the buffer. There is
// another in each lap. For a place outside the buffer, it is past any sent bit.
__device__ inline std::uint32_t first_sent_from(std::uint32_t place, std::uint32_t start,
                                                std::uint32_t buffer_size) {
  if (place >= buffer_size) return 1U << 31;
  return place < start ? place + buffer_size - start : place - start;
}

// Calls `visit` with the index, in the frame, of each sent bit that carries the variable.
template <class Visit>
__device__ void for_each_sent(const BlockSeries& series, std::uint32_t variable, Visit visit) {
  const std::uint32_t rows = series.sent / series.columns;
  for (std::uint32_t taken =
           first_sent_from(series.places[variable], series.start, series.buffer_size);
       taken < series.sent; taken += series.buffer_size)
    visit(series.first_sent + taken % rows * series.columns + taken / rows);
}

// Before any gain. It may be NaN or infinite.
__device__ inline float sent_value(const RoundBlock& block, std::uint32_t sent) {
  const InputFormat& format = block.job.batch.format;
  const float value = input_value(format.encoding, block.job.batch.input[block.frame], sent);
  return raw_llr(format.probabilities, value, 1);
}

// Adds what this transmission has for the variable, times its `input_gain`.
__device__ inline float with_input(const RoundBlock& block, const BlockSeries& series,
                                   std::uint32_t variable, float sum, float gain,
                                   std::uint32_t& nans) {
  for_each_sent(series, variable, [&](std::uint32_t sent) {
    const float value = sent_value(block, sent) * gain;
    nans += std::isnan(value) ? 1 : 0;
    sum += common::bounded_sum(value);
  });
  return common::bounded_sum(sum);
}

// The scale of a block's sums, which include `earlier` ones unless that is null. The whole thread
// block calls this.
template <class IsFiller>
__device__ FrameScale fit_block(const RoundBlock& block, const BlockSeries& series,
                                const float* earlier, float gain, IsFiller is_filler) {
  const Batch& batch = block.job.batch;
  return fit_scale(batch.format.scaling, series.fitted.sizes, 1, batch.sigma_of(block.frame),
                   [&](std::uint32_t index) {
                     const std::uint32_t variable = series.fitted.first + index;
                     std::uint32_t nans = 0;
                     return is_filler(variable)
                                ? 0
                                : with_input(block, series, variable,
                                             earlier != nullptr ? earlier[variable] : 0, gain,
                                             nans);
                   });
}

// A block that passed earlier is certain at the input's own scale.
__device__ inline void write_soft(const RoundBlock& block, std::uint32_t variable,
                                  float posterior) {
  const Batch& batch = block.job.batch;
  const BlockState& state = block.state();
  const float output_gain = state.passed != 0 ? 1 : state.output_gain;
  if (batch.soft)
    batch.soft[block.frame][block.series.first_variable + variable] =
        common::soft_output_of(posterior, output_gain);
  if (!batch.extrinsic) return;
  const float factor = state.factor * (state.passed != 0 ? state.output_gain : 1);
  for_each_sent(block.series, variable, [&](std::uint32_t sent) {
    const float llr = bounded_llr(sent_value(block, sent) * state.input_gain * factor);
    batch.extrinsic[block.frame][sent] = common::soft_output_of(posterior - llr, output_gain);
  });
}

// For a bit that comes from encoding the decisions again. In a block that passed earlier, that is
// its soft output too.
__device__ inline void write_encoded_bit(const RoundBlock& block, std::uint32_t variable,
                                         unsigned bit) {
  if (block.group.soft && block.state().passed != 0)
    write_soft(block, variable, bit != 0 ? -kCertainLlr : kCertainLlr);
  if (!block.job.unpacked) return;
  const auto write = [&](std::uint32_t index) {
    block.job.unpacked[block.frame][index] = static_cast<std::uint8_t>(bit);
  };
  if (block.job.selects_sent) {
    for_each_sent(block.series, variable, write);
  } else {
    write(block.series.first_variable + variable);
  }
}

__device__ inline bool needs_encoding(const RoundBlock& block) {
  return block.job.unpacked || (block.group.soft && block.state().passed != 0);
}

// Appends a byte to a message whose remainder, times `weight`, is `remainder`. Threads that each
// take a piece, weighted by x to the number of bits after it, can then add up their remainders.
__device__ inline std::uint32_t append_weighted(std::uint32_t remainder, std::uint32_t byte,
                                                std::uint32_t weight, std::uint32_t polynomial) {
#pragma unroll
  for (unsigned mask = 0x80; mask != 0; mask >>= 1) {
    remainder = times_x(remainder, polynomial) ^ ((byte & mask) != 0 ? weight : 0);
  }
  return remainder;
}

}  // namespace parifold::cuda
