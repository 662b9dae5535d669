// Updating one check for one or two frames in a pair of halves.
//
// Besides its edges, a check has one value that is not answered. That `outside` value bounds the
// messages, and brings the syndrome's sign or a leaf's LLR. Messages are kept without min-sum's
// scale, which costs nothing where they are added and taken out.
#pragma once

#include <array>

#include "backends/cuda/rules/compact_rules.cuh"
#include "backends/cuda/rules/half_pairs.cuh"

namespace parifold::cuda {

template <std::size_t kCount>
using Halves = std::array<__half2, kCount>;

class PairMinSum {
 public:
  __device__ explicit PairMinSum(const LdpcRules& rules)
      : scale_(__float2half2_rn(rules.scale)),
        offset_(__float2half2_rn(rules.offset * kLog2E / rules.scale)),
        limit_(__float2half2_rn(fminf(kMessageLimitLog2 / rules.scale, kLargestByteFloat))) {}

  __device__ __half2 limit() const { return limit_; }
  __device__ __half2 without(__half2 posterior, __half2 message) const {
    return __hfma2(__hneg2(scale_), message, posterior);
  }
  __device__ __half2 with(__half2 incoming, __half2 message) const {
    return __hfma2(scale_, message, incoming);
  }

  // Down a tree of the edges, each part gets the least of all that is outside it.
  template <std::size_t kDegree, std::size_t kFirst = 0, std::size_t kEnd = kDegree>
  __device__ __forceinline__ void answer(const Halves<kDegree>& incoming, __half2 outside,
                                         Halves<kDegree>& messages) const {
    if constexpr (kEnd - kFirst == 1) {
      messages[kFirst] = corrected(outside);
    } else {
      constexpr std::size_t kMiddle = (kFirst + kEnd) / 2;
      answer<kDegree, kFirst, kMiddle>(
          incoming, signed_least(outside, least_of<kMiddle, kEnd>(incoming)), messages);
      answer<kDegree, kMiddle, kEnd>(
          incoming, signed_least(outside, least_of<kFirst, kMiddle>(incoming)), messages);
    }
  }

  // For a check that is read twice.
  class MinSumTotals {
   public:
    __device__ MinSumTotals(const PairMinSum& rule, __half2 outside)
        : rule_(rule), least_(outside), second_(__habs2(outside)) {}

    __device__ void absorb(__half2 incoming) {
      second_ = __hmin2(second_, __hmax2(__habs2(incoming), __habs2(least_)));
      least_ = signed_least(least_, incoming);
    }
    __device__ void keep_in_range() {}
    __device__ void finish() {
      const unsigned signs = bits_of(least_) & kPairSigns;
      to_others_ = bits_of(rule_.corrected(__habs2(least_))) | signs;
      to_least_ = bits_of(rule_.corrected(second_)) | signs;
    }
    __device__ __half2 emit(__half2 incoming) const {
      const unsigned is_least = __heq2_mask(__habs2(incoming), __habs2(least_));
      return pair_of(((to_least_ & is_least) | (to_others_ & ~is_least)) ^
                     (bits_of(incoming) & kPairSigns));
    }

   private:
    const PairMinSum& rule_;
    __half2 least_;
    __half2 second_;
    unsigned to_least_ = 0;
    unsigned to_others_ = 0;
  };
  using Totals = MinSumTotals;

 private:
  template <std::size_t kFirst, std::size_t kEnd, std::size_t kDegree>
  static __device__ __forceinline__ __half2 least_of(const Halves<kDegree>& values) {
    if constexpr (kEnd - kFirst == 1) {
      return values[kFirst];
    } else {
      constexpr std::size_t kMiddle = (kFirst + kEnd) / 2;
      return signed_least(least_of<kFirst, kMiddle>(values), least_of<kMiddle, kEnd>(values));
    }
  }

  __device__ __half2 corrected(__half2 least) const {
    return __hsub2(least, signed_least(least, offset_));
  }

  __half2 scale_;
  __half2 offset_;
  __half2 limit_;
};

// The rule of the other kernels, in float32 for each frame. Of `outside`, it takes only the sign.
template <unsigned kFrames>
class PairSumProduct {
 public:
  __device__ explicit PairSumProduct(const LdpcRules& /*rules*/) {}

  __device__ __half2 limit() const { return __float2half2_rn(kMessageLimitLog2); }
  __device__ __half2 without(__half2 posterior, __half2 message) const {
    return __hsub2(posterior, message);
  }
  __device__ __half2 with(__half2 incoming, __half2 message) const {
    return __hadd2(incoming, message);
  }

  class SumProductTotals {
   public:
    __device__ SumProductTotals(const PairSumProduct& /*rule*/, __half2 outside) {
      low_.start(bits_of(outside) << 16);
      high_.start(bits_of(outside));
    }

    __device__ void absorb(__half2 incoming) {
      low_.absorb(__low2float(incoming));
      high_.absorb(__high2float(incoming));
    }
    __device__ void keep_in_range() {
      low_.keep_in_range();
      high_.keep_in_range();
    }
    __device__ void finish() {
      low_.finish({});
      high_.finish({});
    }
    __device__ __half2 emit(__half2 incoming) const {
      return __floats2half2_rn(low_.emit(__low2float(incoming)),
                               kFrames == 2 ? high_.emit(__high2float(incoming)) : 0);
    }

   private:
    SumProduct low_;
    SumProduct high_;
  };
  using Totals = SumProductTotals;

  template <std::size_t kDegree>
  __device__ void answer(const Halves<kDegree>& incoming, __half2 outside,
                         Halves<kDegree>& messages) const {
    unsigned signs = bits_of(outside);
    __half2 sizes[kDegree];
#pragma unroll
    for (unsigned j = 0; j < kDegree; ++j) {
      sizes[j] = incoming[j];
      signs ^= bits_of(incoming[j]);
    }
    CompactRule<SumProduct>::apply<kFrames>({}, sizes);
#pragma unroll
    for (unsigned j = 0; j < kDegree; ++j)
      messages[j] = pair_of(bits_of(sizes[j]) ^ ((signs ^ bits_of(incoming[j])) & kPairSigns));
  }
};

}  // namespace parifold::cuda
