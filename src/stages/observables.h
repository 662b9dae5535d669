// From the faults that a decoder has found to the observables that they flip.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// One of a frame's `bytes` bytes of packed observables. `flips` is that of ErrorModel.
COMMON uchar observables_of(GLOBAL const uchar* faults, uint fault_bytes, GLOBAL const uchar* flips,
                            uint bytes, uint byte) {
  uint sum = 0;
  for (uint i = 0; i < fault_bytes; ++i) {
    for (uint left = faults[i], fault = 8 * i; left != 0; left = left << 1 & 0xFF, ++fault)
      sum ^= left >= 0x80 ? flips[(ulong)fault * bytes + byte] : 0;
  }
  return (uchar)sum;
}

COMMON_END
