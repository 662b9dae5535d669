#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "core/portable.hpp"
#include "parifold/soft_values.hpp"

namespace parifold {

// Calls `visit` with a value of the type.
template <class Visit>
constexpr auto with_type(SoftType type, Visit visit) {
  switch (type) {
    case SoftType::f16: return visit(Half{});
    case SoftType::i16: return visit(std::int16_t{});
    case SoftType::i8: return visit(std::int8_t{});
    case SoftType::f64: return visit(double{});
    case SoftType::i32: return visit(std::int32_t{});
    case SoftType::i64: return visit(std::int64_t{});
    case SoftType::u8: return visit(std::uint8_t{});
    case SoftType::f32: break;
  }
  return visit(float{});
}

constexpr std::size_t size_of(SoftType type) {
  return with_type(type, [](auto value) { return sizeof value; });
}

constexpr bool is_integer(SoftType type) {
  return with_type(type, [](auto value) { return std::is_integral_v<decltype(value)>; });
}

// The type in which kernels get such values.
constexpr SoftType narrowed(SoftType type) {
  return size_of(type) >= sizeof(float) ? SoftType::f32 : type;
}

PARIFOLD_PORTABLE inline float to_float(Half half) {
  // Moved into place, a half is a float that is 2^112 too small, subnormals included.
  std::uint32_t bits = (half.bits & 0x7FFFU) << 13 | (half.bits & 0x8000U) << 16;
  if ((half.bits & 0x7C00U) == 0x7C00U) bits |= 0x7F800000U;
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value * 0x1p112F;
}

// A value of any soft type, as one that has arithmetic.
template <class T>
T number_of(T value) {
  return value;
}
inline float number_of(Half value) { return to_float(value); }

// Rounds to nearest. Finite values stay finite.
Half to_half(float value);

// Writes `values * scale` as `type`, which kernels read. Integers are rounded and saturate
// symmetrically.
void convert_soft(std::span<const float> values, float scale, SoftType type, std::byte* out);

}  // namespace parifold
