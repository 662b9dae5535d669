// The arithmetic of a binary BCH code: its field, its remainders and its error locator.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

#define BCH_MOST_ERRORS 12
#define BCH_TERMS (2 * BCH_MOST_ERRORS + 1)

// The highest power is the top bit of the first word.
struct BchRemainder {
  ulong words[3];
};

struct BchTables {
  // The errors that it corrects.
  uint t;
  uint parity_bits;
  // The number of the field's elements other than 0.
  uint order;
  uint unused;
  // The remainder of each byte.
  struct BchRemainder byte_steps[256];
  ushort powers[1 << 16];
  ushort logarithms[1 << 16];
};

// Zero at the inverse of each wrong bit's power.
struct BchLocator {
  uint degree;
  ushort coefficients[BCH_TERMS];
};

COMMON bool bit_from_top(const struct BchRemainder* remainder, uint index) {
  return (remainder->words[index / 64] >> (63 - index % 64) & 1) != 0;
}

COMMON void shift_and_add(struct BchRemainder* remainder, uint bits,
                          const struct BchRemainder other) {
  for (uint i = 0; i < 3; ++i) {
    const ulong carry = i < 2 ? remainder->words[i + 1] >> (64 - bits) : 0;
    remainder->words[i] = (remainder->words[i] << bits | carry) ^ other.words[i];
  }
}

COMMON uint field_power(GLOBAL const struct BchTables* bch, uint exponent) {
  return bch->powers[exponent % bch->order];
}

COMMON uint field_product(GLOBAL const struct BchTables* bch, uint a, uint b) {
  return a == 0 || b == 0 ? 0 : field_power(bch, bch->logarithms[a] + bch->logarithms[b]);
}

// The remainder of the first `bits` packed bits, times x^parity_bits.
COMMON struct BchRemainder bch_remainder(GLOBAL const struct BchTables* bch,
                                         GLOBAL const uchar* packed, uint bits) {
  struct BchRemainder remainder = {{0, 0, 0}};
  for (uint byte = 0; byte < bits / 8; ++byte)
    shift_and_add(&remainder, 8, bch->byte_steps[remainder.words[0] >> 56 ^ packed[byte]]);
  for (uint bit = bits / 8 * 8; bit < bits; ++bit)
    shift_and_add(&remainder, 1,
                  bch->byte_steps[bit_from_top(&remainder, 0) != get_bit(packed, bit) ? 1 : 0]);
  return remainder;
}

// Berlekamp and Massey's algorithm.
COMMON struct BchLocator locator_of(GLOBAL const struct BchTables* bch,
                                    const struct BchRemainder remainder) {
  struct BchLocator locator = {0, {1}};
  if ((remainder.words[0] | remainder.words[1] | remainder.words[2]) == 0) return locator;
  ushort syndromes[BCH_TERMS] = {0};
  for (uint i = 0; i < bch->parity_bits; ++i) {
    if (!bit_from_top(&remainder, i)) continue;
    // This takes out the factor x^parity_bits that the remainder has.
    for (uint j = 0; j < 2 * bch->t; ++j)
      syndromes[j] ^= field_power(bch, (j + 1) * (bch->order - 1 - i));
  }
  struct BchLocator earlier = locator;
  uint earlier_discrepancy = 1;
  for (uint step = 0, gap = 1; step < 2 * bch->t; ++step, ++gap) {
    uint discrepancy = 0;
    for (uint i = 0; i <= locator.degree; ++i)
      discrepancy ^= field_product(bch, locator.coefficients[i], syndromes[step - i]);
    if (discrepancy == 0) continue;
    const struct BchLocator before = locator;
    const uint factor = field_product(
        bch, discrepancy, field_power(bch, bch->order - bch->logarithms[earlier_discrepancy]));
    for (uint i = gap; i < BCH_TERMS; ++i)
      locator.coefficients[i] ^= field_product(bch, factor, earlier.coefficients[i - gap]);
    if (2 * locator.degree > step) continue;
    locator.degree = step + 1 - locator.degree;
    earlier = before;
    earlier_discrepancy = discrepancy;
    gap = 0;
  }
  return locator;
}

COMMON_END
