// The 16-bit arithmetic. tests/backends/fixed_point_model.cpp is the same in plain integers.
#if defined(PARIFOLD_CPU_FIXED_POINT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_FIXED_POINT_INL
#undef PARIFOLD_CPU_FIXED_POINT_INL
#else
#define PARIFOLD_CPU_FIXED_POINT_INL
#endif

#include <algorithm>
#include <cmath>

#include "backends/cpu/lanes-inl.hpp"
#include "backends/cpu/sparse/fixed_point.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

struct FixedPoint : LanesOf<std::int16_t> {
  static HWY_INLINE Vector certain() { return splat(kLargestMessage); }
  static HWY_INLINE Vector add(Vector a, Vector b) { return hn::SaturatedAdd(a, b); }
  static HWY_INLINE Vector subtract(Vector a, Vector b) { return hn::SaturatedSub(a, b); }

  // Taken as unsigned, the absolute value of -32768 is right too.
  static HWY_INLINE Vector magnitude(Vector value) {
    return as_signed(hn::Min(as_unsigned(hn::Abs(value)), as_unsigned(certain())));
  }

  static HWY_INLINE Vector with_sign(Vector magnitude, Vector sign) {
    const Vector negative = hn::BroadcastSignBit(sign);
    return hn::Xor(magnitude, negative) - negative;
  }

  // What a saturating sum really gained, so that the next visit takes out no more than that.
  static HWY_INLINE Vector as_added(Vector /*message*/, Vector incoming, Vector sum) {
    return sum - incoming;
  }

  // Relay-BP's bias. A known bit keeps its prior, as memory would soon wear that down.
  static HWY_INLINE Vector between(Vector prior, Vector posterior, Vector strength) {
    const Mask is_known = hn::Eq(hn::Abs(prior), splat(hwy::HighestValue<T>()));
    return add(prior, hn::MulFixedPoint15(hn::IfThenZeroElse(is_known, strength),
                                          subtract(posterior, prior)));
  }

  static HWY_INLINE Vector weakness_of(Vector size) {
    return as_signed(hn::SaturatedSub(as_unsigned(splat(kAdaptiveReach)), as_unsigned(size)));
  }
  // The scale is in 16384ths.
  static HWY_INLINE Vector scaled(Vector size, Vector scale) {
    return hn::MulFixedPoint15(size + size, scale);
  }

  class FixedCorrection {
   public:
    explicit FixedCorrection(const LdpcRules& rules)
        : scale_(splat(rounded(rules.scale * 32768))),
          offset_(splat(rounded(rules.offset * kLog2E * kStepsPerLog2))),
          start_(splat(rounded(rules.start * kWholeFactor))) {}

    HWY_INLINE Vector operator()(Vector size) const {
      return as_signed(
          hn::SaturatedSub(as_unsigned(hn::MulFixedPoint15(size, scale_)), as_unsigned(offset_)));
    }

    HWY_INLINE Vector adapted_scale(std::uint32_t degree, Vector sum, Vector greatest) const {
      const auto slope = static_cast<T>(common::adaptive_slope(degree) *
                                        (32768.0F * kWholeFactor / kAdaptiveReach));
      const Vector factor = start_ - hn::MulFixedPoint15(sum - greatest - greatest, splat(slope));
      const Vector least = splat(static_cast<T>(LEAST_ADAPTIVE_FACTOR * kWholeFactor));
      return hn::MulFixedPoint15(
          hn::ShiftLeft<3>(hn::Min(hn::Max(factor, least), splat(kWholeFactor))), scale_);
    }

   private:
    static T rounded(float value) { return static_cast<T>(std::lrint(std::min(value, 32767.0F))); }

    Vector scale_;
    Vector offset_;
    Vector start_;
  };
  using Correction = FixedCorrection;

 private:
  static constexpr hn::RebindToUnsigned<decltype(kTag)> kUnsigned{};
  using Unsigned = hn::Vec<decltype(kUnsigned)>;
  static HWY_INLINE Unsigned as_unsigned(Vector value) { return hn::BitCast(kUnsigned, value); }
  static HWY_INLINE Vector as_signed(Unsigned value) { return hn::BitCast(kTag, value); }

  // min(a, b) - g(|a - b|) + g(a + b). Here g(x) = ln(1 + e^-x) becomes ln 2 (1 - x / reach)^4,
  // which has the same value and slope at 0, and is nowhere off by more than 0.02.
  static HWY_INLINE Unsigned box_plus(Unsigned a, Unsigned b) {
    const Unsigned reach = hn::Set(kUnsigned, kCorrectionReach);
    const Unsigned least = hn::Min(a, b);
    const Vector near = as_signed(hn::SaturatedSub(reach, hn::Max(a, b) - least));
    const Vector far = as_signed(hn::SaturatedSub(reach, hn::SaturatedAdd(a, b)));
    const Vector near_squared = hn::MulFixedPoint15(near, near);
    const Vector far_squared = hn::MulFixedPoint15(far, far);
    const Vector loss = hn::MulFixedPoint15(near_squared - far_squared, near_squared + far_squared);
    return hn::SaturatedSub(least, as_unsigned(loss));
  }

 public:
  // Each edge gets the box-plus of the edges before it, which its note holds, and those after it.
  class FixedSumProduct {
   public:
    template <Place kPlace>
    HWY_INLINE void absorb(Vector magnitude, T* note) {
      if constexpr (kPlace != Place::first) hn::Store(as_signed(running_), kTag, note);
      if constexpr (kPlace == Place::first) running_ = guarded(magnitude);
      if constexpr (kPlace == Place::middle) running_ = box_plus(running_, guarded(magnitude));
    }

    HWY_INLINE void finish(const FixedCorrection& /*correction*/, std::uint32_t /*degree*/) {}

    template <Place kPlace>
    HWY_INLINE Vector emit(Vector magnitude, const T* note) {
      if constexpr (kPlace == Place::first) return rounded(running_);
      const Unsigned before = as_unsigned(hn::Load(kTag, note));
      const Unsigned after = running_;
      running_ = kPlace == Place::last ? guarded(magnitude) : box_plus(after, guarded(magnitude));
      return rounded(kPlace == Place::last ? before : box_plus(before, after));
    }

   private:
    static HWY_INLINE Unsigned guarded(Vector magnitude) {
      return hn::ShiftLeft<kGuardBits>(as_unsigned(magnitude));
    }
    static HWY_INLINE Vector rounded(Unsigned size) {
      return as_signed(
          hn::ShiftRight<kGuardBits>(size + hn::Set(kUnsigned, 1 << (kGuardBits - 1))));
    }

    Unsigned running_;
  };
  using SumProduct = FixedSumProduct;
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
