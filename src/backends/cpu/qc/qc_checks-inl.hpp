// The update of one block row, in each arithmetic.
#if defined(PARIFOLD_CPU_QC_CHECKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_QC_CHECKS_INL
#undef PARIFOLD_CPU_QC_CHECKS_INL
#else
#define PARIFOLD_CPU_QC_CHECKS_INL
#endif

#include <array>

#include "backends/cpu/qc/qc_lanes.hpp"
#include "backends/cpu/sparse/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

// Repeats a ring's first vector after its last value.
template <class T>
HWY_INLINE void close_ring(T* ring, std::size_t length) {
  hn::StoreU(hn::Load(LanesOf<T>::kTag, ring), LanesOf<T>::kTag, ring + length);
}

// A rule's `update` closes the rings that it writes.
template <class T>
struct RowPass {
  // Places count from `posteriors`, and are laid out as QcSchedule::ScheduledRow describes.
  T* posteriors;
  const std::uint32_t* places;
  std::size_t degree;
  std::size_t length;
  // Vector by vector, and within each, edge by edge.
  T* messages;
  // If set, the messages count as zeros, and are not read.
  bool is_first;
  // Each lane's syndrome bit as a sign; null for zeros.
  const T* signs;
  // Four vectors for each edge.
  T* scratch;
  // Min-sum's correction: a vector of offsets, and the scale as a fraction of 32768.
  const T* offsets;
  std::int16_t scale;

  HWY_INLINE void close_rings() const {
    for (std::size_t j = 0; j < degree; ++j) close_ring(posteriors + places[j], length);
  }
};

// tests/backends/qc_model.cpp is the same in plain integers.
class ByteMinSum : public LanesOf<std::int8_t> {
 public:
  static constexpr std::int16_t kNoScale = 32767;

  static HWY_INLINE void update(const RowPass<T>& pass) {
    pass.is_first ? update_as<true>(pass) : update_as<false>(pass);
  }

 private:
  template <bool kIsFirst>
  static HWY_INLINE void update_as(const RowPass<T>& pass) {
    if (pass.scale != kNoScale) return update_by_two_least<true, kIsFirst>(pass);
    switch (pass.degree) {
      case 3: return update_from_both_ends<3, kIsFirst>(pass);
      case 4: return update_from_both_ends<4, kIsFirst>(pass);
      case 5: return update_from_both_ends<5, kIsFirst>(pass);
      case 6: return update_from_both_ends<6, kIsFirst>(pass);
      case 7: return update_from_both_ends<7, kIsFirst>(pass);
      case 8: return update_from_both_ends<8, kIsFirst>(pass);
      default: return update_by_two_least<false, kIsFirst>(pass);
    }
  }

  static constexpr hn::RebindToUnsigned<decltype(kTag)> kUnsigned{};
  using Size = hn::Vec<decltype(kUnsigned)>;

  // Taken as unsigned, the absolute value of -128 is right too.
  static HWY_INLINE Size size_of(Vector value) { return hn::BitCast(kUnsigned, hn::Abs(value)); }

  // Its exclusive or with an incoming message is 0 only if that is 127 or -128, and has no room.
  static HWY_INLINE Vector as_extremes(Vector signs) {
    return hn::Xor(hn::VecFromMask(kTag, hn::Lt(signs, hn::Zero(kTag))), splat(127));
  }

  // `value` is 0 where `sign` is.
  static HWY_INLINE Vector negated_where_negative(Vector value, Vector sign) {
#if HWY_TARGET == HWY_AVX2
    return Vector{_mm256_sign_epi8(value.raw, sign.raw)};
#else
    return hn::IfThenElse(hn::Lt(sign, hn::Zero(kTag)), hn::Neg(value), value);
#endif
  }

  static HWY_INLINE Size scaled(Size size, std::int16_t scale) {
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(kUnsigned, static_cast<std::uint8_t>((size.raw * scale + (1 << 14)) >> 15));
#else
    const hn::Repartition<std::int16_t, decltype(kTag)> pairs;
    const hn::RebindToUnsigned<decltype(pairs)> unsigned_pairs;
    const auto factor = hn::Set(pairs, scale);
    const auto low = hn::And(hn::BitCast(pairs, size), hn::Set(pairs, 0xFF));
    const auto high = hn::BitCast(pairs, hn::ShiftRight<8>(hn::BitCast(unsigned_pairs, size)));
    return hn::BitCast(kUnsigned, hn::Or(hn::MulFixedPoint15(low, factor),
                                         hn::ShiftLeft<8>(hn::MulFixedPoint15(high, factor))));
#endif
  }

  static HWY_INLINE Vector syndrome_signs(const RowPass<T>& pass, std::size_t lane) {
    return pass.signs != nullptr ? hn::Load(kTag, pass.signs + lane) : hn::Zero(kTag);
  }

  template <bool kIsFirst>
  static HWY_INLINE Vector incoming_of(const T* posterior, const T* message) {
    const Vector value = hn::LoadU(kTag, posterior);
    return kIsFirst ? value : hn::SaturatedSub(value, hn::Load(kTag, message));
  }

  // Stops the compiler from keeping what it has derived from the value, for which 16 registers
  // have no room.
  static HWY_INLINE Vector worked_out_afresh(Vector value) {
#if HWY_TARGET == HWY_AVX2
    asm("" : "+x"(value.raw));
#endif
    return value;
  }

  // A message is no larger than the room that its variable has left. Then no sum saturates, so the
  // next visit takes out just what was put in, and a known bit stays known.
  static HWY_INLINE void send(Vector incoming, Size own, Size size, Vector signs, T* posterior,
                              T* kept) {
    const Size bounded = hn::Min(size, hn::SaturatedSub(hn::Set(kUnsigned, 127), own));
    const Vector message =
        negated_where_negative(hn::BitCast(kTag, bounded), hn::Xor(signs, incoming));
    hn::Store(incoming + message, kTag, posterior);
    hn::Store(message, kTag, kept);
  }

  // Each edge gets the lesser of the edges before it and those after it. It is the quickest way
  // while they fit in registers, and the correction is one subtraction.
  template <std::size_t kDegree, bool kIsFirst>
  static HWY_NOINLINE void update_from_both_ends(const RowPass<T>& shared) {
    const RowPass<T> pass = shared;
    const Size offset = hn::BitCast(kUnsigned, hn::Load(kTag, pass.offsets));
    std::array<T*, kDegree> targets;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < kDegree; ++j) targets[j] = pass.posteriors + pass.places[j];
    const std::uint32_t* sources = pass.places;
    T* messages = pass.messages;
    for (std::size_t i = 0; i < pass.length; i += kLanes, messages += kDegree * kLanes) {
      sources += kDegree;
      std::array<Vector, kDegree> incoming;
      std::array<Size, kDegree> before;
      Vector signs = syndrome_signs(pass, i);
#pragma GCC unroll 8
      for (std::size_t j = 0; j < kDegree; ++j) {
        incoming[j] = incoming_of<kIsFirst>(pass.posteriors + sources[j], messages + j * kLanes);
        signs = hn::Xor(signs, incoming[j]);
        if (j + 1 < kDegree)
          before[j + 1] = j == 0 ? size_of(incoming[j]) : hn::Min(before[j], size_of(incoming[j]));
      }
      signs = as_extremes(signs);
      Size after = hn::Zero(kUnsigned);
#pragma GCC unroll 8
      for (std::size_t done = 0; done < kDegree; ++done) {
        const std::size_t j = kDegree - 1 - done;
        const bool last = j + 1 == kDegree;
        const Size own = size_of(worked_out_afresh(incoming[j]));
        const Size least = last ? before[j] : j == 0 ? after : hn::Min(before[j], after);
        after = last ? own : hn::Min(after, own);
        send(incoming[j], own, hn::SaturatedSub(least, offset), signs, targets[j] + i,
             messages + j * kLanes);
      }
    }
#pragma GCC unroll 8
    for (T* const target : targets) close_ring(target, pass.length);
  }

  // Each edge gets the least magnitude, or if that is its own, the second least.
  template <bool kScaled, bool kIsFirst>
  static HWY_NOINLINE void update_by_two_least(const RowPass<T>& shared) {
    const RowPass<T> pass = shared;
    const Size offset = hn::BitCast(kUnsigned, hn::Load(kTag, pass.offsets));
    const std::uint32_t* sources = pass.places;
    T* messages = pass.messages;
    for (std::size_t i = 0; i < pass.length; i += kLanes, messages += pass.degree * kLanes) {
      sources += pass.degree;
      Vector signs = syndrome_signs(pass, i);
      Size least = hn::Set(kUnsigned, 0xFF);
      Size second = least;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < pass.degree; ++j) {
        const Vector incoming =
            incoming_of<kIsFirst>(pass.posteriors + sources[j], messages + j * kLanes);
        hn::Store(incoming, kTag, pass.scratch + j * kLanes);
        signs = hn::Xor(signs, incoming);
        second = hn::Min(second, hn::Max(least, size_of(incoming)));
        least = hn::Min(least, size_of(incoming));
      }
      signs = as_extremes(signs);
      const Size to_the_least =
          hn::SaturatedSub(kScaled ? scaled(second, pass.scale) : second, offset);
      const Size to_others = hn::SaturatedSub(kScaled ? scaled(least, pass.scale) : least, offset);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < pass.degree; ++j) {
        const Vector incoming = hn::Load(kTag, pass.scratch + j * kLanes);
        const Size own = size_of(incoming);
        send(incoming, own, hn::IfThenElse(hn::Eq(own, least), to_the_least, to_others), signs,
             pass.posteriors + pass.places[j] + i, messages + j * kLanes);
      }
    }
    pass.close_rings();
  }
};

// The arithmetic of the kernels for any matrix, bit for bit.
class WordSumProduct : public FixedPoint {
 public:
  static HWY_NOINLINE void update(const RowPass<T>& shared) {
    const RowPass<T> pass = shared;
    if (pass.is_first)
      std::fill_n(pass.messages, pass.degree * round_up(pass.length, kLanes), T{0});
    std::size_t first = 0;
    // Two vectors at a time, so that their chains of dependence overlap.
    for (; first + kLanes < pass.length; first += 2 * kLanes) Checks<2>(pass, first).update();
    if (first < pass.length) Checks<1>(pass, first).update();
    pass.close_rings();
  }

 private:
  template <std::size_t kVectors>
  class Checks {
   public:
    HWY_INLINE Checks(const RowPass<T>& pass, std::size_t first) : pass_(pass), first_(first) {}

    HWY_INLINE void update() {
#pragma GCC unroll 2
      for (std::size_t v = 0; v < kVectors; ++v)
        signs_[v] = pass_.signs != nullptr ? hn::Load(kTag, pass_.signs + lane(v)) : hn::Zero(kTag);
      const std::size_t last = pass_.degree - 1;
      absorb<Place::first>(0);
      for (std::size_t j = 1; j < last; ++j) absorb<Place::middle>(j);
      absorb<Place::last>(last);
      emit<Place::last>(last);
      for (std::size_t j = last - 1; j > 0; --j) emit<Place::middle>(j);
      emit<Place::first>(0);
    }

   private:
    HWY_INLINE std::size_t lane(std::size_t v) const { return first_ + v * kLanes; }
    HWY_INLINE T* message(std::size_t j, std::size_t v) const {
      return pass_.messages + lane(v) * pass_.degree + j * kLanes;
    }
    // The incoming message, and after it the rule's note.
    HWY_INLINE T* scratch(std::size_t j, std::size_t v) const {
      return pass_.scratch + (j * kVectors + v) * 2 * kLanes;
    }

    template <Place kPlace>
    HWY_INLINE void absorb(std::size_t j) {
      const std::uint32_t* const sources = pass_.places + (first_ / kLanes + 1) * pass_.degree + j;
#pragma GCC unroll 2
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Vector incoming =
            subtract(hn::LoadU(kTag, pass_.posteriors + sources[v * pass_.degree]),
                     hn::Load(kTag, message(j, v)));
        hn::Store(incoming, kTag, scratch(j, v));
        signs_[v] = hn::Xor(signs_[v], incoming);
        rules_[v].template absorb<kPlace>(magnitude(incoming), scratch(j, v) + kLanes);
      }
    }

    template <Place kPlace>
    HWY_INLINE void emit(std::size_t j) {
      T* const target = pass_.posteriors + pass_.places[j];
#pragma GCC unroll 2
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Vector incoming = hn::Load(kTag, scratch(j, v));
        const Vector size =
            rules_[v].template emit<kPlace>(magnitude(incoming), scratch(j, v) + kLanes);
        const Vector posterior = add(incoming, with_sign(size, hn::Xor(signs_[v], incoming)));
        hn::Store(posterior, kTag, target + lane(v));
        hn::Store(posterior - incoming, kTag, message(j, v));
      }
    }

    std::array<SumProduct, kVectors> rules_;
    std::array<Vector, kVectors> signs_;
    const RowPass<T>& pass_;
    std::size_t first_;
  };
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
