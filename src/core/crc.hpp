#pragma once

#include <cstddef>
#include <cstdint>

namespace parifold {

// The CRCs of 3GPP TS 36.212 5.1.1: highest power first, starting from 0, with no final inversion.
enum class Crc : std::uint8_t { none, crc24a, crc24b, crc16, crc8 };

constexpr unsigned length_of(Crc crc) {
  return crc == Crc::none ? 0 : crc == Crc::crc8 ? 8 : crc == Crc::crc16 ? 16 : 24;
}

// Of the first `bits` packed bits. It is 0 if they end in their own CRC.
std::uint32_t crc_of(Crc crc, const std::uint8_t* packed, std::size_t bits);

// Overwrites the last of `bits` packed bits with the CRC of those before them.
void end_with_crc(Crc crc, std::uint8_t* packed, std::size_t bits);

}  // namespace parifold
