// The constituent code of 3GPP TS 36.212 5.1.3.2, and where its bits lie in a block.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/portable.hpp"

namespace parifold::turbo {

constexpr unsigned kStates = 8;
constexpr unsigned kTailSteps = 3;
constexpr std::uint32_t kLargestBlock = 6144;
constexpr std::uint32_t kLargestBlockBytes = kLargestBlock / 8;

// A state is the register s1 s2 s3, with s1 in its top bit. The feedback is 1 + D^2 + D^3.
PARIFOLD_PORTABLE constexpr unsigned feedback(unsigned state) { return (state >> 1 ^ state) & 1; }

PARIFOLD_PORTABLE constexpr unsigned next_state(unsigned state, unsigned input) {
  return (input ^ feedback(state)) << 2 | state >> 1;
}

// 1 + D + D^3.
PARIFOLD_PORTABLE constexpr unsigned parity(unsigned state, unsigned input) {
  return (input ^ feedback(state) ^ state >> 2 ^ state) & 1;
}

// A block's variables are d0[0] d1[0] d2[0] d0[1] and so on: for each step the input and the two
// encoders' parity, and then each encoder's three tail steps as input, parity.
PARIFOLD_PORTABLE constexpr std::size_t variables(std::size_t k) { return 3 * k + 12; }

// The fewest variables that can give the block. A filler takes away one bit, and fixes two
// variables.
PARIFOLD_PORTABLE constexpr std::size_t needed_variables(std::size_t k, std::size_t fillers) {
  return k + fillers;
}

PARIFOLD_PORTABLE constexpr std::size_t tail_input(std::size_t k, std::size_t encoder,
                                                   std::size_t step) {
  return 3 * k + 6 * encoder + 2 * step;
}

PARIFOLD_PORTABLE constexpr std::size_t parity_variable(std::size_t k, std::size_t encoder,
                                                        std::size_t step) {
  return step < k ? 3 * step + 1 + encoder : tail_input(k, encoder, step - k) + 1;
}

// Runs one encoder from `state` over the steps from `first` to `end`, which may reach into the
// tail. It calls `put(variable, bit)` for each output, and returns the state that it ends in.
template <class InputAt, class Put>
PARIFOLD_PORTABLE unsigned encode_steps(std::size_t k, std::size_t encoder, std::size_t first,
                                        std::size_t end, unsigned state, InputAt input_at,
                                        Put put) {
  for (std::size_t step = first; step < end; ++step) {
    // In the tail, the feedback as input drives the register to zero.
    const unsigned input = step < k ? (input_at(step) ? 1 : 0) : feedback(state);
    if (step >= k) put(tail_input(k, encoder, step - k), input);
    if (step < k && encoder == 0) put(3 * step, input);
    put(parity_variable(k, encoder, step), parity(state, input));
    state = next_state(state, input);
  }
  return state;
}

}  // namespace parifold::turbo
