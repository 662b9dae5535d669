#include "core/soft_types.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace parifold {
namespace {

template <class Integer>
Integer to_integer(float value) {
  constexpr float kLargest = std::numeric_limits<Integer>::max();
  // The sum's last bits are the nearest whole number. Unlike lrint, it vectorises.
  return static_cast<Integer>(
      std::bit_cast<std::uint32_t>(std::clamp(value, -kLargest, kLargest) + 0x1.8p23F));
}

template <class Convert>
void convert_each(std::span<const float> values, float scale, std::byte* out, Convert convert) {
  for (const float value : values) {
    const auto converted = convert(value * scale);
    std::memcpy(out, &converted, sizeof converted);
    out += sizeof converted;
  }
}

}  // namespace

Half to_half(float value) {
  constexpr float kLargest = 65504;
  constexpr float kLeastNormal = 0x1p-14F;
  const float magnitude = std::abs(value);
  std::uint32_t bits = 0;
  if (!std::isfinite(value)) {
    bits = std::isnan(value) ? 0x7E00 : 0x7C00;
  } else if (magnitude < kLeastNormal) {
    bits = static_cast<std::uint32_t>(std::lrint(magnitude * 0x1p24F));
  } else {
    const auto wide = std::bit_cast<std::uint32_t>(std::min(magnitude, kLargest) * 0x1p-112F);
    bits = (wide + 0xFFF + ((wide >> 13) & 1)) >> 13;
  }
  return {static_cast<std::uint16_t>(bits | (std::signbit(value) ? 0x8000U : 0U))};
}

void convert_soft(std::span<const float> values, float scale, SoftType type, std::byte* out) {
  switch (type) {
    case SoftType::f16: convert_each(values, scale, out, to_half); break;
    case SoftType::i16: convert_each(values, scale, out, to_integer<std::int16_t>); break;
    case SoftType::i8: convert_each(values, scale, out, to_integer<std::int8_t>); break;
    default: convert_each(values, scale, out, [](float value) { return value; });
  }
}

}  // namespace parifold
