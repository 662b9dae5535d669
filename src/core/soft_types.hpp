#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/portable.hpp"
#include "parifold/soft_values.hpp"

namespace parifold {

constexpr std::size_t size_of(SoftType type) {
  return type == SoftType::f32 ? 4 : type == SoftType::i8 ? 1 : 2;
}

constexpr bool is_integer(SoftType type) { return type == SoftType::i16 || type == SoftType::i8; }

PARIFOLD_PORTABLE inline float to_float(Half half) {
  // Moved into place, a half is a float that is 2^112 too small, subnormals included.
  std::uint32_t bits = (half.bits & 0x7FFFU) << 13 | (half.bits & 0x8000U) << 16;
  if ((half.bits & 0x7C00U) == 0x7C00U) bits |= 0x7F800000U;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value * 0x1p112F;
}

// Rounds to nearest. Finite values stay finite.
Half to_half(float value);

// Writes `values * scale` as `type`. Integers are rounded and saturate symmetrically.
void convert_soft(std::span<const float> values, float scale, SoftType type, std::byte* out);

}  // namespace parifold
