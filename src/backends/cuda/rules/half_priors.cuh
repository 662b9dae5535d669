// How input becomes halves, alike for a frame of a matrix and for a block of a job.
#pragma once

#include "backends/cuda/rules/half_pairs.cuh"
#include "plan/input_format.hpp"
#include "plan/ldpc/ldpc_types.hpp"

namespace parifold::cuda {

// From LLRs in units of log2, which may be NaN or infinite.
__device__ inline __half2 prior_of(float low, float high, unsigned& nans) {
  const __half2 pair = __floats2half2_rn(low, high);
  const unsigned is_nan = __hneu2_mask(pair, pair);
  nans += is_nan & kOneInEachHalf;
  return at_most(pair_of(bits_of(pair) & ~is_nan), CERTAIN_LLR * kLog2E);
}

__device__ inline float llr_of_probability(float of_one) {
  return __logf(1 - of_one) - __logf(of_one);
}

// To units of log2. For bytes of unknown scale it is a half, so that they can be scaled as halves:
// such a product is exact in a float, and rounds the same.
__device__ inline float log2_gain(const InputFormat& format, float gain) {
  // No byte then passes a certain LLR.
  constexpr float kLargest = 224;
  gain *= kLog2E;
  if (format.scaling.mode != SCALE_UNKNOWN || format.encoding != ENCODING_I8) return gain;
  return __half2float(__float2half_rn(fminf(fmaxf(gain, -kLargest), kLargest)));
}

__device__ inline float log2_llr(const InputFormat& format, float value, float log2_gain) {
  return (format.probabilities ? llr_of_probability(value) : value) * log2_gain;
}

}  // namespace parifold::cuda
