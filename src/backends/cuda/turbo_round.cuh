// Finding one's way in a round, on the device.
#pragma once

#include "backends/cuda/frame_io.cuh"
#include "backends/cuda/turbo.hpp"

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

  __device__ RoundBlock(const TurboRound& round, const RoundJob& job, std::uint32_t frame,
                        std::uint32_t index)
      : job(job),
        frame(frame),
        index(index),
        series(round.series[job.first_series + index]),
        group(round.groups[series.group]) {}

  __device__ static RoundBlock numbered(const TurboRound& round, std::uint32_t number) {
    const RoundJob& job = owner_of(number, round.jobs, round.job_count, &RoundJob::first_block);
    number -= job.first_block;
    return {round, job, number / job.blocks, number % job.blocks};
  }

  __device__ turbo::Slot slot() const { return group.slot(series.first_slot + frame); }
  __device__ std::size_t in_harq() const { return frame * job.blocks + index; }
  __device__ float gain() const {
    return job.gains != nullptr ? job.gains[frame] : job.batch.format.gain;
  }
};

// The first of the block's sent bits to carry a variable at `place` in the buffer. There is
// another in each lap. For a place outside the buffer, it is past any sent bit.
__device__ inline std::uint32_t first_sent_from(std::uint32_t place, std::uint32_t start,
                                                std::uint32_t buffer_size) {
  if (place >= buffer_size) return 1U << 31;
  return place < start ? place + buffer_size - start : place - start;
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
