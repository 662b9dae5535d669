// How a caller's values become LLRs. Every back end uses these functions.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/bits.hpp"
#include "core/soft_types.hpp"

namespace parifold {

// A larger LLR counts as this one. It is finite, so that contradictory certainties give no NaN, and
// fits a half in units of log2.
constexpr float kCertainLlr = 20000;

enum class Encoding : std::uint8_t { f32, f16, i16, i8, packed_bits };

// Of one value; none for a packed bit.
PARIFOLD_PORTABLE constexpr std::size_t whole_bytes_of(Encoding encoding) {
  if (encoding == Encoding::packed_bits) return 0;
  return encoding == Encoding::f32 ? 4 : encoding == Encoding::i8 ? 1 : 2;
}

struct InputFormat {
  Encoding encoding = Encoding::f32;
  bool probabilities = false;
  // What a value is multiplied by. Under automatic scaling, the mean magnitude to reach, with the
  // sign of the factor.
  float gain = 1;
  bool auto_scale = false;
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

// Gathers the mean magnitude for automatic scaling. Unknown and known bits say nothing of the
// scale.
struct MagnitudeSum {
  static constexpr float kLargest = 1e25F;

  float total = 0;
  float count = 0;

  PARIFOLD_PORTABLE void add(float value) {
    const float magnitude = std::fabs(value);
    const bool counts = magnitude > 1 / kLargest && magnitude < kLargest;
    total += counts ? magnitude : 0;
    count += counts ? 1 : 0;
  }

  PARIFOLD_PORTABLE void add(const MagnitudeSum& other) {
    total += other.total;
    count += other.count;
  }

  PARIFOLD_PORTABLE float gain(const InputFormat& format) const {
    return count > 0 ? format.gain * (count / total) : format.gain;
  }
};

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
