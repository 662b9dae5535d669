// What 8-bit min-sum makes of a check's two least magnitudes.
#if defined(PARIFOLD_CPU_QC_CORRECTIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_QC_CORRECTIONS_INL
#undef PARIFOLD_CPU_QC_CORRECTIONS_INL
#else
#define PARIFOLD_CPU_QC_CORRECTIONS_INL
#endif

#include <array>
#include <cmath>

#include "backends/cpu/qc/qc_checks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

using ByteLanes = LanesOf<std::uint8_t>;
using Size = ByteLanes::Vector;

// Bytes have no product, so the even and the odd ones each go through 16 bits. A CPU without
// vectors has only an even one.
struct EvenAndOdd {
#if HWY_TARGET == HWY_SCALAR
  static constexpr hn::CappedTag<std::uint16_t, 1> kTag{};
#else
  static constexpr hn::Repartition<std::uint16_t, decltype(ByteLanes::kTag)> kTag{};
#endif
  using Words = hn::Vec<decltype(kTag)>;

  static HWY_INLINE Words splat(float value) {
    return hn::Set(kTag, static_cast<std::uint16_t>(value));
  }

  static HWY_INLINE EvenAndOdd of(Size bytes) {
#if HWY_TARGET == HWY_SCALAR
    return {hn::Set(kTag, bytes.raw), hn::Zero(kTag)};
#else
    const Words pairs = hn::BitCast(kTag, bytes);
    return {hn::And(pairs, hn::Set(kTag, 0xFF)), hn::ShiftRight<8>(pairs)};
#endif
  }

  // Takes these as 32768ths, and rounds.
  HWY_INLINE Size times(Size bytes) const {
    const hn::RebindToSigned<decltype(kTag)> integers;
    const auto product = [&](Words a, Words b) HWY_ATTR {
      return hn::MulFixedPoint15(hn::BitCast(integers, a), hn::BitCast(integers, b));
    };
    const EvenAndOdd sizes = of(bytes);
#if HWY_TARGET == HWY_SCALAR
    return ByteLanes::splat(static_cast<std::uint8_t>(product(sizes.even, even).raw));
#else
    return hn::BitCast(ByteLanes::kTag, hn::Or(product(sizes.even, even),
                                               hn::ShiftLeft<8>(product(sizes.odd, odd))));
#endif
  }

  Words even;
  Words odd;
};

// The rule's constants for each lane's frame.
struct ByteSettings {
  void set(std::span<const QcTarget> targets, const LdpcRules& wanted) {
    rules = wanted;
    for (std::size_t lane = 0; lane < ByteLanes::kLanes; ++lane) {
      const QcTarget& target = targets[lane & (targets.size() - 1)];
      offsets[lane] = target.offset;
      reaches[lane] = target.reach;
      inverse_reaches[lane % 2][lane / 2] = static_cast<std::uint16_t>(65535 / target.reach);
    }
  }

  LdpcRules rules;
  std::array<std::uint8_t, kMostVectorBytes> offsets;
  std::array<std::uint8_t, kMostVectorBytes> reaches;
  // In 65536ths, for the even lanes and the odd.
  std::array<std::array<std::uint16_t, kMostVectorBytes / 2>, 2> inverse_reaches = {};
};

// A correction may add up a `tally` of the magnitudes but the least, and then corrects two of them.
template <bool kScaled>
class ByteCorrection {
 public:
  HWY_INLINE ByteCorrection(const ByteSettings& settings, std::size_t /*degree*/)
      : offset_(hn::LoadU(ByteLanes::kTag, settings.offsets.data())),
        scale_(EvenAndOdd::splat(std::min(settings.rules.scale * 32768 + 0.5F, 32767.0F))) {}

  HWY_INLINE void add(Size /*size*/, Size& /*tally*/) const {}

  HWY_INLINE void correct(Size /*tally*/, Size& least, Size& second) const {
    least = corrected(least);
    second = corrected(second);
  }

  HWY_INLINE Size corrected(Size size) const {
    return hn::SaturatedSub(kScaled ? EvenAndOdd{scale_, scale_}.times(size) : size, offset_);
  }

 private:
  Size offset_;
  EvenAndOdd::Words scale_;
};

// A weakness of 1 is a lane's reach. The factor has the scale in it, and is found in 16384ths.
class ByteAdaptation {
 public:
  HWY_INLINE ByteAdaptation(const ByteSettings& settings, std::size_t degree)
      : reach_(hn::LoadU(ByteLanes::kTag, settings.reaches.data())) {
    // A size of 128 must become one that a signed byte can hold.
    const float whole = std::min(16384 * settings.rules.scale, 16319.0F);
    const float slope = common::adaptive_slope(static_cast<std::uint32_t>(degree));
    const auto for_a_step = [&](std::size_t parity) HWY_ATTR {
      return hn::MulHigh(hn::LoadU(EvenAndOdd::kTag, settings.inverse_reaches[parity].data()),
                         EvenAndOdd::splat(whole * slope));
    };
    slopes_ = {for_a_step(0), for_a_step(1)};
    start_ = EvenAndOdd::splat(whole * (settings.rules.start + slope));
    least_ = EvenAndOdd::splat(whole * LEAST_ADAPTIVE_FACTOR);
    most_ = EvenAndOdd::splat(whole);
  }

  HWY_INLINE void add(Size size, Size& tally) const {
    tally = hn::SaturatedAdd(tally, hn::SaturatedSub(reach_, size));
  }

  HWY_INLINE void correct(Size tally, Size& least, Size& second) const {
    // Adding 1 less the greatest weakness keeps the sum positive, and `start_` makes up for the 1.
    const EvenAndOdd sums = EvenAndOdd::of(hn::SaturatedAdd(tally, hn::Min(least, reach_)));
    const EvenAndOdd factors = {factor(sums.even, slopes_.even), factor(sums.odd, slopes_.odd)};
    least = factors.times(least);
    second = factors.times(second);
  }

 private:
  using Words = EvenAndOdd::Words;

  HWY_INLINE Words factor(Words sum, Words slope) const {
    const Words half = hn::Min(hn::Max(hn::SaturatedSub(start_, sum * slope), least_), most_);
    return half + half;
  }

  Size reach_;
  EvenAndOdd slopes_;
  Words start_;
  Words least_;
  Words most_;
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
