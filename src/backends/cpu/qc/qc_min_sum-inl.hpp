// The update of one block row by either min-sum, in 8 bits.
#if defined(PARIFOLD_CPU_QC_MIN_SUM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_QC_MIN_SUM_INL
#undef PARIFOLD_CPU_QC_MIN_SUM_INL
#else
#define PARIFOLD_CPU_QC_MIN_SUM_INL
#endif

#include <array>
#include <type_traits>

#include "backends/cpu/qc/qc_corrections-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

// tests/backends/qc_model.cpp is the same in plain integers.
class ByteMinSum : public LanesOf<std::int8_t> {
 public:
  void start(std::span<const QcTarget> targets, const LdpcRules& rules) {
    settings_.set(targets, rules);
  }

  HWY_INLINE void update(const RowPass<T>& pass) const {
    pass.is_first ? update_as<true>(pass) : update_as<false>(pass);
  }

 private:
  static constexpr auto kUnsigned = ByteLanes::kTag;
  static constexpr std::size_t kMostInRegisters = 8;
  static constexpr std::size_t kAnyDegree = 0;
  // The core rows of NR's first graph, which have most of its edges at high rates.
  static constexpr std::size_t kNrCoreDegree = 19;

  static constexpr std::size_t next_degree(std::size_t degree) {
    return degree == kNrCoreDegree ? kMostInRegisters : degree == 3 ? kAnyDegree : degree - 1;
  }

  template <bool kIsFirst, std::size_t kDegree = kNrCoreDegree>
  HWY_INLINE void update_as(const RowPass<T>& pass) const {
    if constexpr (kDegree != kAnyDegree) {
      if (pass.degree != kDegree) return update_as<kIsFirst, next_degree(kDegree)>(pass);
    }
    if (settings_.rules.check_rule == CheckRule::adaptive_min_sum) {
      update_by_two_least<ByteAdaptation, kDegree, kIsFirst>(pass);
    } else if (settings_.rules.scale != 1) {
      update_by_two_least<ByteCorrection<true>, kDegree, kIsFirst>(pass);
    } else if constexpr (kDegree == kAnyDegree || kDegree > kMostInRegisters) {
      update_by_two_least<ByteCorrection<false>, kDegree, kIsFirst>(pass);
    } else {
      update_from_both_ends<kDegree, kIsFirst>(pass);
    }
  }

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

  // Plain min-sum's message is no larger than the room that its variable has left. Then no sum
  // saturates, so the next visit takes out just what was put in. `signs` are `as_extremes`.
  static HWY_INLINE void send_within_room(Vector incoming, Size own, Size size, Vector signs,
                                          T* posterior, T* kept) {
    const Size bounded = hn::Min(size, hn::SaturatedSub(hn::Set(kUnsigned, 127), own));
    const Vector message =
        negated_where_negative(hn::BitCast(kTag, bounded), hn::Xor(signs, incoming));
    hn::Store(incoming + message, kTag, posterior);
    hn::Store(message, kTag, kept);
  }

  // That cannot pull back a posterior that is full and wrong, which shows at low error rates. So
  // adaptive min-sum's posterior takes as much of a message's change as it has room for, and the
  // message keeps only that much.
  template <bool kIsFirst>
  static HWY_INLINE void send_change(Vector message, const T* source, T* target, T* kept) {
    const Vector before = hn::LoadU(kTag, source);
    const Vector old = kIsFirst ? hn::Zero(kTag) : hn::Load(kTag, kept);
    const Vector after =
        hn::SaturatedAdd(before, kIsFirst ? message : hn::SaturatedSub(message, old));
    hn::Store(after, kTag, target);
    hn::Store(old + (after - before), kTag, kept);
  }

  static HWY_INLINE Vector with_sign(Vector value, Vector sign) {
    return negated_where_negative(value, hn::Or(sign, splat(1)));
  }

  // Each edge gets the lesser of the edges before it and those after it. It is the quickest way
  // while they fit in registers, and the correction is one subtraction.
  template <std::size_t kDegree, bool kIsFirst>
  HWY_NOINLINE void update_from_both_ends(const RowPass<T>& shared) const {
    const RowPass<T> pass = shared;
    const ByteCorrection<false> correction(settings_, kDegree);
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
        send_within_room(incoming[j], own, correction.corrected(least), signs, targets[j] + i,
                         messages + j * kLanes);
      }
    }
#pragma GCC unroll 8
    for (T* const target : targets) close_ring(target, pass.length);
  }

  // Each edge gets the least magnitude, or if that is its own, the second least.
  template <class Correction, std::size_t kDegree, bool kIsFirst>
  HWY_NOINLINE void update_by_two_least(const RowPass<T>& shared) const {
    const RowPass<T> pass = shared;
    const std::size_t degree = kDegree != kAnyDegree ? kDegree : pass.degree;
    const Correction correction(settings_, degree);
    std::array<Vector, kDegree> own_room;
    Vector* const incoming =
        kDegree != kAnyDegree ? own_room.data() : reinterpret_cast<Vector*>(pass.scratch);
    const std::uint32_t* sources = pass.places;
    T* messages = pass.messages;
    for (std::size_t i = 0; i < pass.length; i += kLanes, messages += degree * kLanes) {
      sources += degree;
      const Vector first = incoming[0] =
          incoming_of<kIsFirst>(pass.posteriors + sources[0], messages);
      Vector signs = hn::Xor(syndrome_signs(pass, i), first);
      Size least = size_of(first);
      Size second = hn::Set(kUnsigned, 0xFF);
      Size tally = hn::Zero(kUnsigned);
#pragma GCC unroll 19
      for (std::size_t j = 1; j < degree; ++j) {
        const Vector value = incoming[j] =
            incoming_of<kIsFirst>(pass.posteriors + sources[j], messages + j * kLanes);
        signs = hn::Xor(signs, value);
        const Size greater = hn::Max(least, size_of(value));
        correction.add(greater, tally);
        second = hn::Min(second, greater);
        least = hn::Min(least, size_of(value));
      }
      Size to_others = least;
      correction.correct(tally, to_others, second);
      constexpr bool kAdapts = std::is_same_v<Correction, ByteAdaptation>;
      const auto if_positive = [&](Size size) HWY_ATTR {
        return kAdapts ? with_sign(hn::BitCast(kTag, size), signs) : hn::BitCast(kTag, size);
      };
      const std::array<Vector, 2> answers = {if_positive(second), if_positive(to_others)};
      signs = as_extremes(signs);
#pragma GCC unroll 19
      for (std::size_t j = 0; j < degree; ++j) {
        const Vector value = worked_out_afresh(incoming[j]);
        const Size own = size_of(value);
        const Vector answer =
            hn::IfThenElse(hn::RebindMask(kTag, hn::Eq(own, least)), answers[0], answers[1]);
        T* const target = pass.posteriors + pass.places[j] + i;
        if constexpr (kAdapts) {
          send_change<kIsFirst>(with_sign(answer, value), pass.posteriors + sources[j], target,
                                messages + j * kLanes);
        } else {
          send_within_room(value, own, hn::BitCast(kUnsigned, answer), signs, target,
                           messages + j * kLanes);
        }
      }
    }
    pass.close_rings();
  }

  ByteSettings settings_;
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
