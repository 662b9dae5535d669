// The float32 arithmetic. LLRs are in units of log2.
#if defined(PARIFOLD_CPU_FLOATING_POINT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_FLOATING_POINT_INL
#undef PARIFOLD_CPU_FLOATING_POINT_INL
#else
#define PARIFOLD_CPU_FLOATING_POINT_INL
#endif

#include "backends/cpu/lanes-inl.hpp"
#include "plan/relay/relay.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

struct FloatingPoint : LanesOf<float> {
  static HWY_INLINE Vector certain() { return splat(kMessageLimitLog2); }
  static HWY_INLINE Vector add(Vector a, Vector b) { return a + b; }
  static HWY_INLINE Vector subtract(Vector a, Vector b) { return a - b; }
  static HWY_INLINE Vector magnitude(Vector value) { return hn::Abs(value); }
  static HWY_INLINE Vector with_sign(Vector magnitude, Vector sign) {
    return hn::CopySign(magnitude, sign);
  }
  static HWY_INLINE Vector as_added(Vector message, Vector /*incoming*/, Vector /*sum*/) {
    return message;
  }

  static HWY_INLINE Vector between(Vector prior, Vector posterior, Vector strength) {
    return hn::MulAdd(strength * splat(1 / kWholeStrength), posterior - prior, prior);
  }

  static HWY_INLINE Vector weakness_of(Vector size) {
    return hn::Max(hn::NegMulAdd(size, splat(1 / ADAPTIVE_REACH_LOG2), splat(1)), splat(0));
  }
  static HWY_INLINE Vector scaled(Vector size, Vector scale) {
    return hn::Min(size * scale, certain());
  }

  class FloatCorrection {
   public:
    explicit FloatCorrection(const LdpcRules& rules)
        : scale_(splat(rules.scale)),
          offset_(splat(rules.offset * kLog2E)),
          start_(splat(rules.start)) {}

    HWY_INLINE Vector operator()(Vector size) const {
      return hn::Min(hn::Max(hn::MulSub(size, scale_, offset_), splat(0)), certain());
    }

    HWY_INLINE Vector adapted_scale(std::uint32_t degree, Vector sum, Vector greatest) const {
      const Vector factor =
          hn::NegMulAdd(splat(common::adaptive_slope(degree)), sum - greatest - greatest, start_);
      return scale_ * hn::Min(hn::Max(factor, splat(LEAST_ADAPTIVE_FACTOR)), splat(1));
    }

   private:
    Vector scale_;
    Vector offset_;
    Vector start_;
  };
  using Correction = FloatCorrection;

 private:
  static constexpr hn::RebindToSigned<decltype(kTag)> kIntegers{};
  using Integers = hn::Vec<decltype(kIntegers)>;
  static HWY_INLINE Integers bits_of(Vector value) { return hn::BitCast(kIntegers, value); }
  static HWY_INLINE Vector from_bits(Integers bits) { return hn::BitCast(kTag, bits); }

  // 2^-x for x from 0 to 126, within 3 parts in 10^6, and exact at 0.
  static HWY_INLINE Vector exp2_of_minus(Vector x) {
    // Adding this leaves the nearest integer in the low bits.
    const Vector rounder = splat(0x1.8p23F);
    const Vector rounded = x + rounder;
    const Vector fraction = x - (rounded - rounder);
    Vector power = hn::MulAdd(splat(0.00958285F), fraction, splat(-0.05590643F));
    power = hn::MulAdd(power, fraction, splat(0.24024099F));
    power = hn::MulAdd(power, fraction, splat(-0.69312419F));
    power = hn::MulAdd(power, fraction, splat(1));
    return from_bits(bits_of(power) - hn::ShiftLeft<23>(bits_of(rounded)));
  }

  // log2(x) within 2e-5, and exact at 1. Finite whatever x is.
  static HWY_INLINE Vector log2_of(Vector x) {
    const Integers root_of_half = hn::Set(kIntegers, 0x3F3504F3);
    const Integers exponent = hn::ShiftRight<23>(bits_of(x) - root_of_half);
    const Vector excess = from_bits(bits_of(x) - hn::ShiftLeft<23>(exponent)) - splat(1);
    Vector slope = hn::MulAdd(splat(0.25266242F), excess, splat(-0.39457918F));
    slope = hn::MulAdd(slope, excess, splat(0.48668667F));
    slope = hn::MulAdd(slope, excess, splat(-0.72024157F));
    slope = hn::MulAdd(slope, excess, splat(1.44257799F));
    return hn::MulAdd(slope, excess, hn::ConvertTo(kTag, exponent));
  }

 public:
  // docs/algorithms/ldpc.md derives this form of the rule. An edge's note holds its odds.
  class FloatSumProduct {
   public:
    template <Place kPlace>
    HWY_INLINE void absorb(Vector magnitude, T* note) {
      const Vector odds = exp2_of_minus(hn::Min(magnitude, splat(120)));
      hn::Store(odds, kTag, note);
      if constexpr (kPlace == Place::first) {
        least_ = magnitude;
        second_ = certain();
        largest_odds_ = odds;
        other_odds_ = splat(0);
      } else {
        second_ = hn::Min(second_, hn::Max(magnitude, least_));
        least_ = hn::Min(least_, magnitude);
        other_odds_ = combined(other_odds_, hn::Min(odds, largest_odds_));
        largest_odds_ = hn::Max(odds, largest_odds_);
      }
    }

    HWY_INLINE void finish(const FloatCorrection& /*correction*/, std::uint32_t /*degree*/) {
      all_odds_ = combined(other_odds_, largest_odds_);
      to_least_ = bounded(hn::Neg(log2_of(other_odds_)), second_);
    }

    template <Place>
    HWY_INLINE Vector emit(Vector magnitude, const T* note) const {
      const Vector odds = hn::Load(kTag, note);
      const Vector size = log2_of(hn::NegMulAdd(all_odds_, odds, splat(1)) / (all_odds_ - odds));
      return hn::IfThenElse(hn::Eq(magnitude, least_), to_least_,
                            bounded(size, hn::Min(least_, certain())));
    }

   private:
    // The odds against the sum of two bits, from the odds against each.
    static HWY_INLINE Vector combined(Vector a, Vector b) {
      return (a + b) / hn::MulAdd(a, b, splat(1));
    }

    // Where the odds leave a float's range, the least magnitude itself is the message.
    static HWY_INLINE Vector bounded(Vector size, Vector least) {
      return hn::Min(hn::Max(size, hn::IfThenElseZero(hn::Gt(least, splat(110)), least)), least);
    }

    Vector least_;
    Vector second_;
    // The odds of the least reliable edge, of the other edges combined, and of all combined.
    Vector largest_odds_;
    Vector other_odds_;
    Vector all_odds_;
    Vector to_least_;
  };
  using SumProduct = FloatSumProduct;
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
