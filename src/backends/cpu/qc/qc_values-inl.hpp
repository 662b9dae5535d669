// A frame's values on their way into the lanes, and out of them.
#if defined(PARIFOLD_CPU_QC_VALUES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_QC_VALUES_INL
#undef PARIFOLD_CPU_QC_VALUES_INL
#else
#define PARIFOLD_CPU_QC_VALUES_INL
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "backends/cpu/lanes-inl.hpp"
#include "backends/cpu/qc/qc_lanes.hpp"
#include "backends/host/integer_llrs.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

template <class T>
class QcValues : public QcLanes<T> {
 public:
  static constexpr auto kTag = LanesOf<T>::kTag;
  static constexpr std::size_t kLanes = LanesOf<T>::kLanes;

  std::size_t lanes() const final { return kLanes; }

  bool quantise(std::span<const float> values, float steps, T* HWY_RESTRICT to) const final {
    int certain = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      to[i] = rounded(values[i], steps);
      certain |= std::abs(values[i]) >= CERTAIN_LLR ? 1 : 0;
    }
    constexpr float kMost = std::numeric_limits<T>::max();
    for (std::size_t i = 0, end = certain != 0 ? values.size() : 0; i < end; ++i)
      to[i] = std::abs(values[i]) < CERTAIN_LLR ? to[i] : T(std::copysign(kMost, values[i]));
    return certain != 0;
  }

  void quantise(std::span<const std::int8_t> values, float gain, float steps,
                T* HWY_RESTRICT to) const final {
    // The factor is a whole number times a fraction of 32768, so that 16 bits are enough.
    constexpr float kLargestWhole = 255;
    const float factor = gain * steps;
    const float whole = std::min(std::floor(std::abs(factor)) + 1, kLargestWhole);
    const auto times = static_cast<std::int16_t>(whole);
    const auto fraction =
        static_cast<std::int16_t>(std::clamp(factor / whole, -1.0F, 1.0F) * 32767);
    std::size_t i = 0;
    if constexpr (sizeof(T) == 1) {
#if HWY_TARGET != HWY_SCALAR
      // The even and the odd bytes go by themselves, and end up where they were.
      const hn::Repartition<std::int16_t, decltype(kTag)> words;
      const auto product = [&](auto value) HWY_ATTR {
        const auto largest = hn::Set(words, kLargestChannelByte);
        const auto exact =
            hn::MulFixedPoint15(value * hn::Set(words, times), hn::Set(words, fraction));
        return hn::Max(hn::Min(exact, largest), hn::Neg(largest));
      };
      for (; i + kLanes <= values.size(); i += kLanes) {
        const auto pairs = hn::BitCast(words, hn::LoadU(kTag, &values[i]));
        const auto even =
            hn::And(product(hn::ShiftRight<8>(hn::ShiftLeft<8>(pairs))), hn::Set(words, 0xFF));
        const auto odd = hn::ShiftLeft<8>(product(hn::ShiftRight<8>(pairs)));
        hn::StoreU(hn::BitCast(kTag, hn::Or(even, odd)), kTag, to + i);
      }
#endif
      for (; i < values.size(); ++i)
        to[i] = static_cast<T>(std::clamp<int>((values[i] * times * fraction + (1 << 14)) >> 15,
                                               -kLargestChannelByte, kLargestChannelByte));
    }
    for (; i < values.size(); ++i) to[i] = rounded(static_cast<float>(values[i]) * gain, steps);
  }

  std::uint32_t decide(std::span<const T> values, std::uint8_t* bits) const final {
    std::size_t first = 0;
    std::size_t open = 0;
    if constexpr (kLanes >= 8) {
      for (; first + kLanes <= values.size(); first += kLanes) {
        const auto vector = hn::LoadU(kTag, &values[first]);
        open += hn::CountTrue(kTag, hn::Eq(vector, hn::Zero(kTag)));
        store_decisions(vector, bits + first / 8);
      }
      // The rest is most of the work for a short frame, unless a last vector overlaps the others.
      if (first != 0 && first != values.size() && values.size() % 8 == 0) {
        const std::size_t last = values.size() - kLanes;
        const auto vector = hn::LoadU(kTag, &values[last]);
        open += static_cast<std::size_t>(
            std::popcount(LanesOf<T>::lanes_in(hn::Eq(vector, hn::Zero(kTag))) >> (first - last)));
        store_decisions(vector, bits + last / 8);
        return static_cast<std::uint32_t>(open);
      }
    }
    values = values.subspan(first);
    pack_bits(bits + first / 8, values.size(), [&](std::size_t i) { return values[i] < 0; });
    return static_cast<std::uint32_t>(open +
                                      static_cast<std::size_t>(std::ranges::count(values, 0)));
  }

 protected:
  // Interleaves the 2 or 4 `parts` of `from` into `to`.
  static HWY_INLINE void shuffle(const T* from, T* to, std::size_t size, std::size_t parts) {
    const std::size_t part = size / parts;
    for (std::size_t i = 0; i < part; i += kLanes) {
      const auto of = [&](std::size_t number)
                          HWY_ATTR { return hn::Load(kTag, from + number * part + i); };
      if (parts == 2) {
        hn::StoreInterleaved2(of(0), of(1), kTag, to + 2 * i);
      } else {
        hn::StoreInterleaved4(of(0), of(1), of(2), of(3), kTag, to + 4 * i);
      }
    }
  }

  static HWY_INLINE void unshuffle(const T* from, T* to, std::size_t size, std::size_t parts) {
    const std::size_t part = size / parts;
    for (std::size_t i = 0; i < part; i += kLanes) {
      std::array<typename LanesOf<T>::Vector, 4> of;
      if (parts == 2) {
        hn::LoadInterleaved2(kTag, from + 2 * i, of[0], of[1]);
      } else {
        hn::LoadInterleaved4(kTag, from + 4 * i, of[0], of[1], of[2], of[3]);
        hn::Store(of[2], kTag, to + 2 * part + i);
        hn::Store(of[3], kTag, to + 3 * part + i);
      }
      hn::Store(of[0], kTag, to + i);
      hn::Store(of[1], kTag, to + part + i);
    }
  }

 private:
  static HWY_INLINE T rounded(float llr, float steps) {
    const float value = (sizeof(T) == 1 ? llr : within_reach_of_words(llr)) * steps;
    constexpr float kLargest = sizeof(T) == 1 ? kLargestChannelByte : std::numeric_limits<T>::max();
    return round_within<T>(value, kLargest);
  }

  // A byte's first bit is its most significant, so each eight lanes are reversed.
  static HWY_INLINE void store_decisions(typename LanesOf<T>::Vector vector, std::uint8_t* bits) {
    const hn::Repartition<std::uint8_t, decltype(kTag)> bytes;
    const auto order =
        hn::Xor(hn::And(hn::Iota(bytes, 0), hn::Set(bytes, 15)), hn::Set(bytes, 7 * sizeof(T)));
    const auto reversed = hn::BitCast(kTag, hn::TableLookupBytes(vector, order));
    const std::uint64_t negative = LanesOf<T>::lanes_in(hn::Lt(reversed, hn::Zero(kTag)));
    std::memcpy(bits, &negative, kLanes / 8);
  }
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
