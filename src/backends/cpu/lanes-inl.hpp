// What the LDPC kernels ask of an arithmetic, and of a check rule.
//
// An arithmetic has a vector type and the sums of a variable node. A rule absorbs a check's
// incoming messages from the first edge to the last, and then emits the answers from the last to
// the first; it sees magnitudes only. `note` is a vector's room that it may use between an edge's
// two visits.
//
// Highway includes this once for each target.
#if defined(PARIFOLD_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_LANES_INL
#undef PARIFOLD_CPU_LANES_INL
#else
#define PARIFOLD_CPU_LANES_INL
#endif

#include <hwy/highway.h>

#include "backends/cpu/sparse/sparse_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// An edge's place among a check's two or more.
enum class Place : std::uint8_t { first, middle, last };

template <class Value>
struct LanesOf {
  using T = Value;
  static constexpr hn::CappedTag<T, kMostVectorBytes / sizeof(T)> kTag{};
  static constexpr std::size_t kLanes = hn::MaxLanes(kTag);
  using Vector = hn::Vec<decltype(kTag)>;
  using Mask = hn::Mask<decltype(kTag)>;

  static HWY_INLINE Vector splat(T value) { return hn::Set(kTag, value); }

  static HWY_INLINE Mask mask_of(std::uint64_t lanes) {
    return hn::LoadMaskBits(kTag, reinterpret_cast<const std::uint8_t*>(&lanes));
  }

  static HWY_INLINE std::uint64_t lanes_in(Mask mask) {
    std::uint64_t lanes = 0;
    hn::StoreMaskBits(kTag, mask, reinterpret_cast<std::uint8_t*>(&lanes));
    return lanes;
  }

  static HWY_INLINE Vector signs_of(std::uint32_t lanes) {
    return hn::IfThenElseZero(mask_of(lanes), hn::SignBit(kTag));
  }

  static HWY_INLINE Mask has_sign_bit(Vector value) {
    const hn::RebindToSigned<decltype(kTag)> integers;
    return hn::RebindMask(kTag, hn::Lt(hn::BitCast(integers, value), hn::Zero(integers)));
  }
};

// Both kinds of min-sum, which the two arithmetics share.
template <class Arithmetic, bool kAdapts>
class VectorMinSum {
 public:
  using Vector = typename Arithmetic::Vector;
  using T = typename Arithmetic::T;

  template <Place kPlace>
  HWY_INLINE void absorb(Vector magnitude, T* /*note*/) {
    if constexpr (kPlace == Place::first) {
      least_ = magnitude;
      second_ = Arithmetic::splat(hwy::HighestValue<T>());
    } else {
      second_ = hn::Min(second_, hn::Max(magnitude, least_));
      least_ = hn::Min(least_, magnitude);
    }
    if constexpr (kAdapts) {
      const Vector own = Arithmetic::weakness_of(magnitude);
      weakness_ = kPlace == Place::first ? own : Arithmetic::add(weakness_, own);
    }
  }

  HWY_INLINE void finish(const typename Arithmetic::Correction& correction, std::uint32_t degree) {
    if constexpr (kAdapts) {
      const Vector scale =
          correction.adapted_scale(degree, weakness_, Arithmetic::weakness_of(least_));
      to_others_ = Arithmetic::scaled(least_, scale);
      second_ = Arithmetic::scaled(second_, scale);
    } else {
      to_others_ = correction(least_);
      second_ = correction(second_);
    }
  }

  template <Place>
  HWY_INLINE Vector emit(Vector magnitude, const T* /*note*/) const {
    return hn::IfThenElse(hn::Eq(magnitude, least_), second_, to_others_);
  }

 private:
  Vector least_;
  Vector second_;
  Vector to_others_;
  Vector weakness_;
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
