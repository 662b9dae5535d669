// How a caller's values become LLRs. Every back end uses these functions.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/bits.hpp"
#include "core/soft_types.hpp"
#include "parifold/bits.hpp"
#include "plan/scaling.h"

namespace parifold {

// A larger LLR counts as this one. It is finite, so that contradictory certainties give no NaN, and
// fits a half in units of log2.
constexpr float kCertainLlr = 20000;

enum class Encoding : std::uint8_t { f32, f16, i16, i8, packed_bits };

constexpr Encoding encoding_of(SoftType type) {
  switch (type) {
    case SoftType::f32: return Encoding::f32;
    case SoftType::f16: return Encoding::f16;
    case SoftType::i16: return Encoding::i16;
    case SoftType::i8: break;
  }
  return Encoding::i8;
}

// Of one value; none for a packed bit.
PARIFOLD_PORTABLE constexpr std::size_t whole_bytes_of(Encoding encoding) {
  if (encoding == Encoding::packed_bits) return 0;
  return encoding == Encoding::f32 ? 4 : encoding == Encoding::i8 ? 1 : 2;
}

struct InputFormat {
  Encoding encoding = Encoding::f32;
  bool probabilities = false;
  // The default is that of LLRs which a stage before has scaled.
  common::Scaling scaling = {SCALE_READY, NOISE_SHARED, 0, 1, 0, 0, 0, 0};
  // Of a whole frame.
  common::FitSizes sizes = {};

  PARIFOLD_PORTABLE std::size_t frame_bytes() const {
    return encoding == Encoding::packed_bits ? packed_bytes(sizes.count)
                                             : sizes.count * whole_bytes_of(encoding);
  }
};

// As in common::Fit.
struct FrameScale {
  float gain = 1;
  float output_gain = 1;
  float magnitude = 0;
};

// Hard bits read as +1 and -1.
PARIFOLD_PORTABLE inline float input_value(Encoding encoding, const std::byte* frame,
                                           std::size_t index) {
  switch (encoding) {
    case Encoding::f32: return reinterpret_cast<const float*>(frame)[index];
    case Encoding::f16: return to_float(reinterpret_cast<const Half*>(frame)[index]);
    case Encoding::i16: return reinterpret_cast<const std::int16_t*>(frame)[index];
    case Encoding::i8: return reinterpret_cast<const std::int8_t*>(frame)[index];
    case Encoding::packed_bits: break;
  }
  return get_bit(reinterpret_cast<const std::uint8_t*>(frame), index) ? -1.0F : 1.0F;
}

// Calls `visit` with the encoding as a constant, so that a loop in it has no branch.
template <class Visit>
PARIFOLD_PORTABLE inline __attribute__((always_inline)) auto with_encoding(Encoding encoding,
                                                                           Visit visit) {
  switch (encoding) {
    case Encoding::f32: return visit(std::integral_constant<Encoding, Encoding::f32>());
    case Encoding::f16: return visit(std::integral_constant<Encoding, Encoding::f16>());
    case Encoding::i16: return visit(std::integral_constant<Encoding, Encoding::i16>());
    case Encoding::i8: return visit(std::integral_constant<Encoding, Encoding::i8>());
    case Encoding::packed_bits: break;
  }
  return visit(std::integral_constant<Encoding, Encoding::packed_bits>());
}

// May be NaN or infinite.
PARIFOLD_PORTABLE inline float raw_llr(bool probabilities, float value, float gain) {
  return probabilities ? std::log((1 - value) / value) : value * gain;
}

PARIFOLD_PORTABLE inline float bounded_llr(float llr) {
  const float known = std::isnan(llr) ? 0 : llr;
  const float capped = known > kCertainLlr ? kCertainLlr : known;
  return capped < -kCertainLlr ? -kCertainLlr : capped;
}

}  // namespace parifold
