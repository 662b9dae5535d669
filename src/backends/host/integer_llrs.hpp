// How the CPU's integer kernels hold LLRs that are too large for them.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace parifold {

// A message of 16 bits is at most 22, and two of them must be able to overturn a wrong LLR.
constexpr float kLargestWordLlr = 40;

// Three of the reference's messages cannot overturn this one, so it counts as known.
constexpr float kKnownWordLlr = 532;

inline float within_reach_of_words(float llr) {
  const float size = std::abs(llr);
  return size > kLargestWordLlr && size < kKnownWordLlr ? std::copysign(kLargestWordLlr, llr) : llr;
}

// For a value that is not NaN. Magnitudes compare as their bits do, which takes one instruction.
inline float clamped_to(float value, float largest) {
  const auto size =
      std::min(std::bit_cast<std::int32_t>(std::abs(value)), std::bit_cast<std::int32_t>(largest));
  return std::copysign(std::bit_cast<float>(size), value);
}

// Clamps to +-`largest` and rounds to the nearest integer, the same on every instruction set.
template <class T>
inline T round_within(float value, float largest) {
  // Adding this leaves the nearest integer in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  return static_cast<T>(std::bit_cast<std::int32_t>(clamped_to(value, largest) + kRounder));
}

// A posterior lacks the part of its LLR that was cut off, unless it has overturned that LLR.
inline float with_excess(float posterior, float excess) {
  return posterior + (posterior * excess > 0 ? excess : 0);
}

}  // namespace parifold
