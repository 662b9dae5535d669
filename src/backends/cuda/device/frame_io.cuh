// Reading a frame's input and writing its outcome, on the device.
#pragma once

#include "plan/batch.hpp"
#include "plan/ldpc/ldpc_types.hpp"
#include "stages/frame_scale.h"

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
  const float llr = raw_llr(format.probabilities,
                            input_value(format.encoding, frame, static_cast<std::size_t>(source))) *
                    gain;
  return {bounded_llr(llr) * kLog2E, std::isnan(llr)};
}

// Brings a line of 128 bytes into the second-level cache, if there is one at that address.
__device__ inline void prefetch_line([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
}

// The same, into the multiprocessor's own cache.
__device__ inline void prefetch_to_own_cache([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.L1 [%0];" ::"l"(address));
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

__device__ inline double total_over_warp(double value) {
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(kWholeWarp, value, distance);
  return value;
}

// The whole block calls this.
__device__ inline FrameScale scale_of_frame(const Batch& batch, std::size_t frame) {
  __shared__ common::Fit fit;
  fit_frame(batch.input_of(frame), &fit);
  const FrameScale scale{fit.gain, fit.output_gain};
  __syncthreads();
  return scale;
}

// Writes the padding after `ok` too, so that no undefined byte goes back to the host.
__device__ inline void store_outcome(Outcome* to, const Outcome& outcome) {
  *reinterpret_cast<std::uint32_t*>(to) = outcome.ok ? 1 : 0;
  to->iterations = outcome.iterations;
  to->unsatisfied = outcome.unsatisfied;
  to->nans = outcome.nans;
}

}  // namespace parifold::cuda
