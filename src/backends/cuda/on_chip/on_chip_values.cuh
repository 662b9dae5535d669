// What the on-chip kernel keeps in a word: one frame's float, or a half of each of two frames.
#pragma once

#include "backends/cuda/rules/pair_rules.cuh"

namespace parifold::cuda {

// A rule of check_rules.cuh, in the form of those of pair_rules.cuh.
template <class Rule>
class FloatRule {
 public:
  __device__ explicit FloatRule(const LdpcRules& rules) : rules_(rules) {}

  __device__ float limit() const { return kMessageLimitLog2; }
  __device__ float without(float posterior, float message) const { return posterior - message; }
  __device__ float with(float incoming, float message) const { return incoming + message; }

  class FloatTotals : public Rule {
   public:
    __device__ FloatTotals(const FloatRule& rule, float outside) : rules_(rule.rules_) {
      Rule::start(__float_as_uint(outside));
    }
    __device__ void finish(std::uint32_t degree) { Rule::finish(rules_, degree); }

   private:
    const LdpcRules& rules_;
  };
  using Totals = FloatTotals;

  template <std::size_t kDegree>
  __device__ void answer(const std::array<float, kDegree>& incoming, float outside,
                         std::array<float, kDegree>& messages) const {
    Totals totals(*this, outside);
#pragma unroll
    for (const float value : incoming) totals.absorb(value);
    totals.finish(kDegree);
#pragma unroll
    for (unsigned j = 0; j < kDegree; ++j) messages[j] = totals.emit(incoming[j]);
  }

 private:
  const LdpcRules& rules_;
};

template <class Rule>
struct HalfRule : PairRule<Rule, 2> {
  using PairRule<Rule, 2>::PairRule;

  template <std::size_t kDegree>
  __device__ void answer(const Halves<kDegree>& incoming, __half2 outside,
                         Halves<kDegree>& messages) const {
    PairRule<Rule, 2>::template answer<kDegree>(incoming, outside, messages);
    // Messages stay in halves, where the rounding error in an erasure's answer would not vanish.
    if constexpr (std::is_same_v<Rule, SumProduct>) {
#pragma unroll
      for (__half2& message : messages) message = __hsub2(message, at_most(message, 0x1p-18F));
    }
  }
};

// Facts about a word's frames are marked where its values have their signs.
struct OneFloat {
  using Value = float;
  template <class Rule>
  using RuleFor = FloatRule<Rule>;
  static constexpr unsigned kFrames = 1;

  static __device__ unsigned sign_place(unsigned /*frame*/) { return 31; }
  static __device__ Value join(const std::array<float, 1>& values) { return values[0]; }
  static __device__ float part(Value value, unsigned /*frame*/) { return value; }
  static __device__ unsigned signs(Value value) { return __float_as_uint(value); }
  static __device__ unsigned zeros(Value value) { return value == 0 ? kSignBit : 0; }
  static __device__ Value with_signs(Value positive, unsigned marks) {
    return __uint_as_float(signs(positive) | (marks & kSignBit));
  }
};

struct TwoHalves {
  using Value = __half2;
  template <class Rule>
  using RuleFor = HalfRule<Rule>;
  static constexpr unsigned kFrames = 2;

  static __device__ unsigned sign_place(unsigned frame) { return 15 + 16 * frame; }
  static __device__ Value join(const std::array<float, 2>& values) {
    return __floats2half2_rn(values[0], values[1]);
  }
  // A sum of very many messages may have overflowed.
  static __device__ float part(Value value, unsigned frame) {
    constexpr float kLargestHalf = 65504;
    value = at_most(value, kLargestHalf);
    return frame == 0 ? __low2float(value) : __high2float(value);
  }
  static __device__ unsigned signs(Value value) { return bits_of(value); }
  static __device__ unsigned zeros(Value value) { return __heq2_mask(value, pair_of(0)); }
  static __device__ Value with_signs(Value positive, unsigned marks) {
    return pair_of(bits_of(positive) | (marks & kPairSigns));
  }
};

}  // namespace parifold::cuda
