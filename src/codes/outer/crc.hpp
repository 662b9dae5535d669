#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "codes/outer/crc_math.h"

namespace parifold {

// The CRCs of 3GPP TS 36.212 5.1.1: highest power first, starting from 0, with no final inversion.
// That of CCSDS 132.0-B 4.1.6 is `crc16`, but starts from all ones.
enum class Crc : std::uint8_t { none, crc24a, crc24b, crc16, crc8, ccsds16 = CCSDS_CRC };
constexpr std::size_t kCrcKinds = 6;

PARIFOLD_PORTABLE constexpr unsigned length_of(Crc crc) {
  return crc == Crc::none ? 0 : crc == Crc::crc8 ? 8 : crc >= Crc::crc16 ? 16 : 24;
}

// The CRC as a code's name spells it, or "0" for none.
constexpr const char* name_of(Crc crc) {
  constexpr const char* kNames[kCrcKinds] = {"0", "24a", "24b", "16", "8", "16"};
  return kNames[static_cast<std::size_t>(crc)];
}

// The polynomial in the form that codes/outer/crc_math.h uses.
PARIFOLD_PORTABLE constexpr std::uint32_t polynomial_of(Crc crc) {
  switch (crc) {
    case Crc::crc24a: return 0x864CFB00;
    case Crc::crc24b: return 0x80006300;
    case Crc::crc16:
    case Crc::ccsds16: return 0x10210000;
    case Crc::crc8: return 0x9B000000;
    case Crc::none: break;
  }
  return 0;
}

using common::CrcTables;
using common::times_x;

// One for each kind of CRC, in the order of the enum.
std::span<const CrcTables> crc_tables();

// The remainders of falling powers of x, for the bits of any block with a CRC. Zeros may follow a
// CRC without changing whether it holds, so a shorter block takes the first of them.
std::vector<std::uint32_t> make_crc_weights(Crc crc);

// The CRC of the first `bits` packed bits. It is 0 if they end in their own CRC.
std::uint32_t crc_of(Crc crc, const std::uint8_t* packed, std::size_t bits);

// Overwrites the last of `bits` packed bits with the CRC of those before them.
void end_with_crc(Crc crc, std::uint8_t* packed, std::size_t bits);

}  // namespace parifold
