#pragma once

#include <cstddef>
#include <cstdint>

#include "core/portable.hpp"

namespace parifold {

PARIFOLD_PORTABLE constexpr std::size_t ceil_div(std::size_t value, std::size_t divisor) {
  return (value + divisor - 1) / divisor;
}

PARIFOLD_PORTABLE constexpr std::size_t round_up(std::size_t value, std::size_t step) {
  return ceil_div(value, step) * step;
}

PARIFOLD_PORTABLE inline bool get_bit(const std::uint8_t* packed, std::size_t index) {
  return ((packed[index / 8] >> (7 - index % 8)) & 1) != 0;
}

inline void set_bit(std::uint8_t* packed, std::size_t index, bool value) {
  const unsigned mask = 0x80U >> (index % 8);
  packed[index / 8] = static_cast<std::uint8_t>((packed[index / 8] & ~mask) | (value ? mask : 0));
}

// Byte `byte` of a packed frame of `count` bits, where bit i is `bit_at(i)`.
template <class BitAt>
PARIFOLD_PORTABLE std::uint8_t pack_byte(std::size_t byte, std::size_t count, BitAt bit_at) {
  const std::size_t first = byte * 8;
  unsigned value = 0;
  if (first + 8 <= count) {
    for (std::size_t i = 0; i < 8; ++i) value |= (bit_at(first + i) ? 1U : 0U) << (7 - i);
  } else {
    for (std::size_t i = 0; first + i < count; ++i) {
      value |= (bit_at(first + i) ? 1U : 0U) << (7 - i);
    }
  }
  return static_cast<std::uint8_t>(value);
}

template <class BitAt>
void pack_bits(std::uint8_t* packed, std::size_t count, BitAt bit_at) {
  for (std::size_t byte = 0; byte * 8 < count; ++byte) {
    packed[byte] = pack_byte(byte, count, bit_at);
  }
}

}  // namespace parifold
