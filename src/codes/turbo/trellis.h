// A turbo code's constituent encoders, and where their bits lie in a block.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// Two recursive systematic encoders that differ only in their parity bits. A state is the register
// s1 s2 ..., with s1 in the top bit.
struct Trellis {
  // The register's length, from 2 to 4. The tail has as many steps.
  uint memory;
  // The bits of the state that are fed back.
  uint feedback_taps;
  // The bits that a parity adds to the register's input: a hexadecimal digit for each parity, from
  // the lowest on.
  uint parity_taps;
  // The parity bits of a step, and how many of those are the first encoder's.
  uint parities;
  uint first_parities;
  // Whether both tails run at once, as further steps that lack the second encoder's input.
  uint has_joint_tail;
};

// 3GPP TS 36.212 5.1.3.2: the feedback is 1 + D^2 + D^3, and the parity 1 + D + D^3.
#define LTE_MEMORY 3
#define LTE_STATES (1 << LTE_MEMORY)
COMMON_CONSTEXPR struct Trellis lte_trellis(void) {
  const struct Trellis trellis = {LTE_MEMORY, 3, 0x55, 2, 1, 0};
  return trellis;
}

// CCSDS 131.0-B 6.3, for 2, 3 or 5 parities. The feedback is 10011, and the outputs 1, 2 and 3 are
// 11011, 10101 and 11111.
#define CCSDS_MEMORY 4
#define CCSDS_STATES (1 << CCSDS_MEMORY)
COMMON_CONSTEXPR struct Trellis ccsds_trellis(uint parities) {
  const uint taps = parities == 2 ? 0xBB : parities == 3 ? 0xBF5 : 0xFBF5B;
  const struct Trellis trellis = {CCSDS_MEMORY, 3, taps, parities, parities / 2 + parities % 2, 1};
  return trellis;
}

COMMON_CONSTEXPR uint sum_of_taps(uint state, uint taps) { return 0x6996 >> (state & taps) & 1; }

COMMON_CONSTEXPR uint feedback(const struct Trellis trellis, uint state) {
  return sum_of_taps(state, trellis.feedback_taps);
}

COMMON_CONSTEXPR uint next_state(const struct Trellis trellis, uint state, uint input) {
  return (input ^ feedback(trellis, state)) << (trellis.memory - 1) | state >> 1;
}

COMMON_CONSTEXPR uint taps_of_parity(const struct Trellis trellis, uint which) {
  return trellis.parity_taps >> 4 * which & 0xF;
}

COMMON_CONSTEXPR uint nth_parity(const struct Trellis trellis, uint which, uint state, uint input) {
  return input ^ feedback(trellis, state) ^ sum_of_taps(state, taps_of_parity(trellis, which));
}

// For a code whose encoders both have the same one.
COMMON_CONSTEXPR uint parity(const struct Trellis trellis, uint state, uint input) {
  return nth_parity(trellis, 0, state, input);
}

// An encoder's parities run from this one to the next encoder's first.
COMMON_CONSTEXPR uint first_parity(const struct Trellis trellis, uint encoder) {
  return encoder == 0 ? 0 : encoder == 1 ? trellis.first_parities : trellis.parities;
}

// A block's variables are each step's input and parities. Unless the tail is joint, each encoder's
// tail steps follow as input, parity.
COMMON_CONSTEXPR size_t input_variable(const struct Trellis trellis, size_t step) {
  return (1 + trellis.parities) * step;
}

COMMON_CONSTEXPR size_t turbo_variables(const struct Trellis trellis, size_t k) {
  return trellis.has_joint_tail != 0 ? input_variable(trellis, k + trellis.memory)
                                     : input_variable(trellis, k) + (size_t)4 * trellis.memory;
}

COMMON_CONSTEXPR bool has_tail_input(const struct Trellis trellis, size_t encoder) {
  return encoder == 0 || trellis.has_joint_tail == 0;
}

COMMON_CONSTEXPR size_t tail_input(const struct Trellis trellis, size_t k, size_t encoder,
                                   size_t step) {
  return trellis.has_joint_tail != 0
             ? input_variable(trellis, k + step)
             : input_variable(trellis, k) + 2 * (trellis.memory * encoder + step);
}

COMMON_CONSTEXPR size_t parity_variable(const struct Trellis trellis, size_t k, size_t which,
                                        size_t step) {
  return step < k || trellis.has_joint_tail != 0 ? input_variable(trellis, step) + 1 + which
                                                 : tail_input(trellis, k, which, step - k) + 1;
}

// Runs an encoder from `state` over some steps, and returns the state that it ends in. It writes a
// byte for each of their variables.
COMMON uint encode_steps(const struct Trellis trellis, uint k, GLOBAL const ushort* interleaver,
                         GLOBAL const uchar* bits, uint encoder, uint first, uint end, uint state,
                         GLOBAL uchar* word) {
  for (uint step = first; step < end; ++step) {
    // In the tail, the feedback as input drives the register to zero.
    const uint input = step < k ? (uint)get_bit(bits, encoder == 0 ? step : interleaver[step])
                                : feedback(trellis, state);
    if (step < k && encoder == 0) word[input_variable(trellis, step)] = input;
    if (step >= k && has_tail_input(trellis, encoder))
      word[tail_input(trellis, k, encoder, step - k)] = input;
    for (uint i = first_parity(trellis, encoder); i < first_parity(trellis, encoder + 1); ++i)
      word[parity_variable(trellis, k, i, step)] = nth_parity(trellis, i, state, input);
    state = next_state(trellis, state, input);
  }
  return state;
}

COMMON_END
