// Adaptive min-sum's factor, for a pair of halves.
#pragma once

#include "backends/cuda/rules/half_pairs.cuh"
#include "plan/ldpc/ldpc_types.hpp"

namespace parifold::cuda {

// The factor is worked out as a share of its range, which a multiply-add clamps for nothing. It
// stays in those units, and the caller's scale makes up for that.
class HalfAdaptation {
 public:
  static constexpr float kRange = 1 - LEAST_ADAPTIVE_FACTOR;

  // The sign hides a constant, which the compiler would otherwise make anew for every check.
  __device__ explicit HalfAdaptation(const LdpcRules& rules)
      : start_(__float2half2_rn((rules.start - LEAST_ADAPTIVE_FACTOR) * (1 / kRange))),
        for_an_llr_(__float2half2_rn(copysignf(1 / ADAPTIVE_REACH_LOG2, -rules.scale))) {}

  __device__ __half2 weakness_of(__half2 llrs) const {
    return __hfma2_sat(__habs2(llrs), for_an_llr_, __float2half2_rn(1));
  }

  // `sum` is of all the edges' weaknesses, and `least` the least of their magnitudes.
  __device__ __half2 factor(std::uint32_t degree, __half2 sum, __half2 least) const {
    const __half2 excess = __hfma2(weakness_of(least), __float2half2_rn(-2), sum);
    const __half2 share = __hfma2_sat(
        excess, __float2half2_rn(common::adaptive_slope(degree) * (-1 / kRange)), start_);
    return __hadd2(share, __float2half2_rn(LEAST_ADAPTIVE_FACTOR / kRange));
  }

 private:
  __half2 start_;
  __half2 for_an_llr_;
};

}  // namespace parifold::cuda
