// The rules again, for a check that is wholly in registers and whose messages are rounded to 16
// bits or fewer. That allows half the instructions. Each takes a pair of lanes' incoming messages
// for every edge, and gives the magnitudes to send back.
#pragma once

#include <cuda_fp16.h>

#include "backends/cuda/rules/check_rules.cuh"
#include "backends/cuda/rules/half_adaptation.cuh"

namespace parifold::cuda {

template <class Rule>
struct CompactRule;

template <bool kAdapts>
struct CompactRule<AnyMinSum<kAdapts>> {
  template <int kDegree>
  static __device__ void apply(const LdpcRules& rules, __half2 (&values)[kDegree]) {
    __half2 scale = __float2half2_rn(rules.scale);
    const __half2 offset = __float2half2_rn(-rules.offset * kLog2E);
    const __half2 limit = __float2half2_rn(kMessageLimitLog2);
    __half2 before[kDegree];
    before[0] = __float2half2_rn(INFINITY);
#pragma unroll
    for (int j = 1; j < kDegree; ++j) before[j] = __hmin2(before[j - 1], __habs2(values[j - 1]));
    if constexpr (kAdapts) {
      const HalfAdaptation adaptation(rules);
      __half2 sum = adaptation.weakness_of(values[0]);
#pragma unroll
      for (int j = 1; j < kDegree; ++j) sum = __hadd2(sum, adaptation.weakness_of(values[j]));
      const __half2 least = __hmin2(before[kDegree - 1], __habs2(values[kDegree - 1]));
      scale = __hmul2(__float2half2_rn(rules.scale * HalfAdaptation::kRange),
                      adaptation.factor(kDegree, sum, least));
    }
    __half2 after = before[0];
#pragma unroll
    for (int j = kDegree - 1; j >= 0; --j) {
      const __half2 least = __hmin2(before[j], after);
      after = __hmin2(after, __habs2(values[j]));
      values[j] = __hmin2(__hmax2(__hfma2(least, scale, offset), __float2half2_rn(0)), limit);
    }
  }
};

__device__ inline float odds_against(float llr) { return fast_exp2(-fabsf(llr)); }

// Of the product of (1 + odds) over some edges.
struct HalfParts {
  float even;
  float odd;

  __device__ HalfParts with(float odds) const {
    return {fmaf(odds, odd, even), fmaf(odds, even, odd)};
  }
  __device__ HalfParts with(HalfParts other) const {
    return {fmaf(even, other.even, odd * other.odd), fmaf(even, other.odd, odd * other.even)};
  }
  // The floor limits a message to 120, where the odds would underflow.
  __device__ float llr() const { return fast_log2(even) - fast_log2(odd + 0x1p-120F); }
};

// In the order of `answer_each`, so that the two share their work.
template <int kEdges>
__device__ HalfParts parts_of(const float* odds) {
  HalfParts parts = {1, odds[kEdges - 1]};
#pragma unroll
  for (int j = kEdges - 2; j >= 0; --j) parts = parts.with(odds[j]);
  return parts;
}

// Each edge gets the parts of the edges before it, joined with those of the edges after it.
// `others` are those of the rest of the check.
template <int kEdges>
__device__ void answer_each(HalfParts others, const float* odds, float* answers) {
  HalfParts before[kEdges];
  before[0] = others;
#pragma unroll
  for (int j = 1; j < kEdges; ++j) before[j] = before[j - 1].with(odds[j - 1]);
  answers[kEdges - 1] = before[kEdges - 1].llr();
  HalfParts after = {1, odds[kEdges - 1]};
#pragma unroll
  for (int j = kEdges - 2; j >= 0; --j) {
    answers[j] = before[j].with(after).llr();
    after = after.with(odds[j]);
  }
}

template <>
struct CompactRule<SumProduct> {
  template <int kDegree>
  static __device__ void apply(const LdpcRules& /*rules*/, __half2 (&values)[kDegree]) {
    float low[kDegree];
    float high[kDegree];
#pragma unroll
    for (int j = 0; j < kDegree; ++j) {
      low[j] = __low2float(values[j]);
      high[j] = __high2float(values[j]);
    }
    for_one_lane(low);
    for_one_lane(high);
#pragma unroll
    for (int j = 0; j < kDegree; ++j) values[j] = __floats2half2_rn(low[j], high[j]);
  }

  template <int kDegree>
  static __device__ void for_one_lane(float (&values)[kDegree]) {
    if constexpr (kDegree == 1) {
      values[0] = kMessageLimitLog2;
    } else {
      float odds[kDegree];
#pragma unroll
      for (int j = 0; j < kDegree; ++j) odds[j] = odds_against(values[j]);
      answer_each<kDegree - 1>({1, odds[0]}, odds + 1, values + 1);
      values[0] = parts_of<kDegree - 1>(odds + 1).llr();
    }
  }
};

}  // namespace parifold::cuda
