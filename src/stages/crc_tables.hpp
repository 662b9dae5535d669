// What lets many threads each take a piece of a CRC.
#pragma once

#include <vector>

#include "codes/outer/crc.hpp"

namespace parifold {

// For each kind of CRC, x^(8 n) for n below 1024, and then for 1024 times each of those.
constexpr std::uint32_t kCrcPowers = 1024;
struct CrcPowers {
  std::uint32_t low[kCrcPowers];
  std::uint32_t high[kCrcPowers];
};

std::vector<CrcPowers> make_crc_powers();

// The remainders of falling powers of x, for the bits of any block with a CRC. Zeros may follow a
// CRC without changing whether it holds, so a shorter block takes the first of them.
std::vector<std::uint32_t> make_crc_weights(Crc crc);

}  // namespace parifold
