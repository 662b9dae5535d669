// Philox4x32-10, of Salmon, Moraes, Dror and Shaw: random words that follow from a counter and a
// key, alike on every machine.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

#define PHILOX_ROUNDS 10
#define PHILOX_FACTOR_0 0xD2511F53U
#define PHILOX_FACTOR_1 0xCD9E8D57U
// What each round adds to the halves of the key.
#define PHILOX_STEP_0 0x9E3779B9U
#define PHILOX_STEP_1 0xBB67AE85U

struct FourWords {
  uint word[4];
};

COMMON struct FourWords philox(uint a, uint b, uint c, uint d, ulong key) {
  UNROLLED for (uint round = 0; round < PHILOX_ROUNDS; ++round) {
    const ulong from_a = (ulong)a * PHILOX_FACTOR_0;
    const ulong from_c = (ulong)c * PHILOX_FACTOR_1;
    a = (uint)(from_c >> 32) ^ b ^ ((uint)key + round * PHILOX_STEP_0);
    c = (uint)(from_a >> 32) ^ d ^ ((uint)(key >> 32) + round * PHILOX_STEP_1);
    b = (uint)from_c;
    d = (uint)from_a;
  }
  const struct FourWords words = {{a, b, c, d}};
  return words;
}

COMMON_END
