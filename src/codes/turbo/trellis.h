// A turbo code's constituent encoder, and where its bits lie in a block.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// A recursive systematic encoder. A state is its register s1 s2 ..., with s1 in the top bit.
struct Trellis {
  // The register's length, from 2 to 4. The tail has as many steps.
  uint memory;
  // The bits of the state that are fed back, and those that the parity adds to the register's
  // input.
  uint feedback_taps;
  uint parity_taps;
};

// 3GPP TS 36.212 5.1.3.2: the feedback is 1 + D^2 + D^3, and the parity 1 + D + D^3.
#define LTE_MEMORY 3
#define LTE_STATES (1 << LTE_MEMORY)
COMMON_CONSTEXPR struct Trellis lte_trellis(void) {
  const struct Trellis trellis = {LTE_MEMORY, 3, 5};
  return trellis;
}

COMMON_CONSTEXPR uint sum_of_taps(uint state, uint taps) { return 0x6996 >> (state & taps) & 1; }

COMMON_CONSTEXPR uint feedback(const struct Trellis trellis, uint state) {
  return sum_of_taps(state, trellis.feedback_taps);
}

COMMON_CONSTEXPR uint next_state(const struct Trellis trellis, uint state, uint input) {
  return (input ^ feedback(trellis, state)) << (trellis.memory - 1) | state >> 1;
}

COMMON_CONSTEXPR uint parity(const struct Trellis trellis, uint state, uint input) {
  return input ^ feedback(trellis, state) ^ sum_of_taps(state, trellis.parity_taps);
}

// A block's variables are d0[0] d1[0] d2[0] d0[1] and so on: for each step the input and the two
// encoders' parity, and then each encoder's tail steps as input, parity.
COMMON_CONSTEXPR size_t turbo_variables(const struct Trellis trellis, size_t k) {
  return 3 * k + (size_t)4 * trellis.memory;
}

COMMON_CONSTEXPR size_t tail_input(const struct Trellis trellis, size_t k, size_t encoder,
                                   size_t step) {
  return 3 * k + 2 * (trellis.memory * encoder + step);
}

COMMON_CONSTEXPR size_t parity_variable(const struct Trellis trellis, size_t k, size_t encoder,
                                        size_t step) {
  return step < k ? 3 * step + 1 + encoder : tail_input(trellis, k, encoder, step - k) + 1;
}

COMMON_END
