// The sequence that scrambles LTE and NR: 3GPP TS 38.211 5.2.1, and TS 36.211 7.2.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// A register holds its sequence's next 31 bits, the first of them lowest. Its taps have a bit for
// each term of the recursion.
#define GOLD_FIRST_TAPS 0x9U
#define GOLD_SECOND_TAPS 0xFU
// The taps reach 3 bits ahead, so this many new bits follow from a register at once.
#define GOLD_STEP 28U

struct GoldSequence {
  uint first;
  uint second;
};

// `count` is at most GOLD_STEP.
COMMON uint stepped_register(uint bits, uint taps, uint count) {
  uint fresh = 0;
  for (uint tap = 0; tap < 4; ++tap) fresh ^= (taps >> tap & 1) * (bits >> tap);
  return bits >> count | (fresh & ((1U << count) - 1)) << (31 - count);
}

// A polynomial of up to 62 terms, modulo the register's own.
COMMON uint reduced_by_taps(ulong polynomial, uint taps) {
  for (uint turn = 0; turn < 2; ++turn) {
    const ulong high = polynomial >> 31;
    polynomial &= 0x7FFFFFFF;
    for (uint tap = 0; tap < 4; ++tap) polynomial ^= (taps >> tap & 1) * (high << tap);
  }
  return (uint)polynomial;
}

// Over GF(2), squaring puts a zero after each coefficient.
COMMON ulong squared_polynomial(ulong bits) {
  bits = (bits | bits << 16) & 0x0000FFFF0000FFFF;
  bits = (bits | bits << 8) & 0x00FF00FF00FF00FF;
  bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

// The register after any number of steps is a sum of its first 31 states. D^steps, modulo its
// polynomial, says which.
COMMON uint advanced_register(uint bits, uint taps, uint steps) {
  uint power = 1;
  for (uint bit = 32; bit-- > 0;) {
    if (steps >> bit != 0)
      power = reduced_by_taps(squared_polynomial(power) << (steps >> bit & 1), taps);
  }
  uint sum = 0;
  for (; power != 0; power >>= 1, bits = stepped_register(bits, taps, 1)) sum ^= (power & 1) * bits;
  return sum;
}

// The sequence of the standard's c_init, from bit `index` on.
COMMON struct GoldSequence gold_sequence_at(uint c_init, uint index) {
  const uint steps = 1600 + index;
  const struct GoldSequence sequence = {advanced_register(1, GOLD_FIRST_TAPS, steps),
                                        advanced_register(c_init, GOLD_SECOND_TAPS, steps)};
  return sequence;
}

// Takes up to GOLD_STEP bits. The first is the lowest, and those above `count` mean nothing.
COMMON uint take_gold_bits(struct GoldSequence* sequence, uint count) {
  const uint bits = sequence->first ^ sequence->second;
  sequence->first = stepped_register(sequence->first, GOLD_FIRST_TAPS, count);
  sequence->second = stepped_register(sequence->second, GOLD_SECOND_TAPS, count);
  return bits;
}

COMMON_END
