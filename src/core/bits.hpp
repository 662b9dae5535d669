#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/common_c.h"

namespace parifold {

PARIFOLD_PORTABLE constexpr std::size_t ceil_div(std::size_t value, std::size_t divisor) {
  return (value + divisor - 1) / divisor;
}

PARIFOLD_PORTABLE constexpr std::size_t round_up(std::size_t value, std::size_t step) {
  return ceil_div(value, step) * step;
}

using common::get_bit;

inline void set_bit(std::uint8_t* packed, std::size_t index, bool value) {
  const unsigned mask = 0x80U >> (index % 8);
  packed[index / 8] = static_cast<std::uint8_t>((packed[index / 8] & ~mask) | (value ? mask : 0));
}

// Copies `count` bits, and leaves the target's other bits as they are.
inline void copy_bits(const std::uint8_t* source, std::size_t from, std::size_t count,
                      std::uint8_t* target, std::size_t to) {
  for (; count != 0 && to % 8 != 0; --count) set_bit(target, to++, get_bit(source, from++));
  const std::uint8_t* const bytes = source + from / 8;
  const std::size_t shift = from % 8;
  if (shift == 0) {
    std::memcpy(target + to / 8, bytes, count / 8);
  } else {
    for (std::size_t i = 0; i < count / 8; ++i)
      target[to / 8 + i] =
          static_cast<std::uint8_t>(bytes[i] << shift | bytes[i + 1] >> (8 - shift));
  }
  for (std::size_t i = count / 8 * 8; i < count; ++i)
    set_bit(target, to + i, get_bit(source, from + i));
}

// Adds the first `count` bits of `flips` to the packed bits, unless it is empty.
inline void flip_bits(std::span<const std::uint8_t> flips, std::size_t count,
                      std::uint8_t* packed) {
  if (flips.empty()) return;
  for (std::size_t i = 0; i < count / 8; ++i) packed[i] ^= flips[i];
  if (count % 8 != 0) packed[count / 8] ^= flips[count / 8] & 0xFF00 >> count % 8;
}

constexpr std::uint8_t reversed_bits(std::uint8_t byte) {
  return static_cast<std::uint8_t>((byte * 0x80200802ULL & 0x0884422110ULL) * 0x0101010101ULL >>
                                   32);
}

// Returns a byte, 0 or 1, for each of the eight bits.
PARIFOLD_PORTABLE constexpr std::uint64_t spread_bits(std::uint8_t packed) {
  return (packed * std::uint64_t{0x8040201008040201} >> 7) & 0x0101010101010101;
}

// Writes a byte, 0 or 1, for each of the first `count` bits.
inline void unpack_bits(const std::uint8_t* packed, std::size_t count, std::uint8_t* bytes) {
  for (std::size_t i = 0; i < count / 8; ++i) {
    const std::uint64_t eight = spread_bits(packed[i]);
    std::memcpy(bytes + 8 * i, &eight, sizeof eight);
  }
  for (std::size_t i = count / 8 * 8; i < count; ++i) bytes[i] = get_bit(packed, i) ? 1 : 0;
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
