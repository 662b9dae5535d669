// The arithmetic that lets many threads each take a piece of a CRC. Polynomials and remainders are
// moved to the top of a word, and a polynomial lacks its highest term.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// The place in `Crc` of the one CRC that starts from all ones, which is as if the first 16 bits
// were inverted. The functions here start from 0.
#define CCSDS_CRC 5

#define CRC_POWERS 1024

struct CrcTables {
  uint polynomial;
  uint length;
  // What a byte adds to the remainder when 0 to 7 more bytes follow it.
  uint byte_steps[8][256];
  // x^(8 n) for n below CRC_POWERS, and then for CRC_POWERS times each of those.
  uint low_powers[CRC_POWERS];
  uint high_powers[CRC_POWERS];
};

COMMON uint times_x(uint remainder, uint polynomial) {
  return remainder << 1 ^ (remainder >> 31 != 0 ? polynomial : 0);
}

COMMON uint crc_product(GLOBAL const struct CrcTables* crc, uint a, uint b) {
  uint product = 0;
  for (uint bit = 0; bit < crc->length; ++bit, a <<= 1)
    product = times_x(product, crc->polynomial) ^ (a >> 31 != 0 ? b : 0);
  return product;
}

// What the words from `first` to `end` of `count` packed bits add to the remainder of a message in
// which `after` more bits follow them. The shares add up to 0 if the message ends in its CRC. Up to
// three bytes past the bits are read.
COMMON uint share_of_remainder(GLOBAL const struct CrcTables* crc, GLOBAL const uchar* bits,
                               uint count, uint after, uint first, uint end) {
  uint remainder = 0;
  for (uint at = 4 * first; at < 4 * end; at += 4) {
    uint word = (uint)bits[at] << 24 | bits[at + 1] << 16 | bits[at + 2] << 8 | bits[at + 3];
    if (8 * at + 32 > count) word &= ~0U << (8 * at + 32 - count);
    word ^= remainder;
    remainder = crc->byte_steps[3][word >> 24] ^ crc->byte_steps[2][word >> 16 & 0xFF] ^
                crc->byte_steps[1][word >> 8 & 0xFF] ^ crc->byte_steps[0][word & 0xFF];
  }
  // Every share has a further factor of x^32, so that a padded word needs no negative power.
  const uint power = count + after + 32 - 32 * end;
  for (uint bit = 0; bit < power % 8; ++bit) remainder = times_x(remainder, crc->polynomial);
  remainder = crc_product(crc, remainder, crc->low_powers[power / 8 % CRC_POWERS]);
  return crc_product(crc, remainder, crc->high_powers[power / 8 / CRC_POWERS]);
}

COMMON_END
