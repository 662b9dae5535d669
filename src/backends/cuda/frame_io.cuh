// Reading a frame's input and writing its outcome, on the device.
#pragma once

#include "plan/batch.hpp"
#include "plan/ldpc_types.hpp"

namespace parifold::cuda {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFFU;

struct Prior {
  // In units of log2.
  float llr;
  bool was_nan;
};

__device__ inline Prior read_prior(const InputFormat& format, const std::byte* frame,
                                   std::int32_t source, float gain) {
  if (source < 0) return {llr_without_input(source) * kLog2E, false};
  const float llr =
      raw_llr(format.probabilities,
              input_value(format.encoding, frame, static_cast<std::size_t>(source)), gain);
  return {bounded_llr(llr) * kLog2E, std::isnan(llr)};
}

// Brings a line of 128 bytes into the second-level cache, if there is one at that address.
__device__ inline void prefetch_line([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
}

// Every lane gets the total.
__device__ inline unsigned total_over_warp(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kWholeWarp, value);
#else
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  return value;
#endif
}

__device__ inline MagnitudeSum sum_over_warp(MagnitudeSum sum) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    sum.add(MagnitudeSum{__shfl_xor_sync(kWholeWarp, sum.total, distance),
                         __shfl_xor_sync(kWholeWarp, sum.count, distance)});
  }
  return sum;
}

// The whole block calls this. The order of the sum depends on the block's size alone.
template <class ValueAt>
__device__ MagnitudeSum sum_magnitudes(std::uint32_t count, ValueAt value_at) {
  __shared__ float2 warp_sums[kWarpSize];
  MagnitudeSum sum;
#pragma unroll 4
  for (std::uint32_t i = threadIdx.x; i < count; i += blockDim.x) sum.add(value_at(i));
  sum = sum_over_warp(sum);
  if (threadIdx.x % kWarpSize == 0) warp_sums[threadIdx.x / kWarpSize] = {sum.total, sum.count};
  __syncthreads();
  MagnitudeSum whole;
  for (unsigned warp = 0; warp < blockDim.x / kWarpSize; ++warp) {
    whole.add(MagnitudeSum{warp_sums[warp].x, warp_sums[warp].y});
  }
  __syncthreads();
  return whole;
}

// The whole block calls this.
__device__ inline float automatic_gain(const InputFormat& format, const std::byte* frame,
                                       std::uint32_t count) {
  const auto value_at = [&](std::uint32_t i) { return input_value(format.encoding, frame, i); };
  return sum_magnitudes(count, value_at).gain(format);
}

// Writes the padding after `ok` too, so that no undefined byte goes back to the host.
__device__ inline void store_outcome(Outcome* to, const Outcome& outcome) {
  *reinterpret_cast<std::uint32_t*>(to) = outcome.ok ? 1 : 0;
  to->iterations = outcome.iterations;
  to->unsatisfied = outcome.unsatisfied;
  to->nans = outcome.nans;
}

}  // namespace parifold::cuda
