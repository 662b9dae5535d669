// How the integer kernels hold LLRs that are too large for them.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "plan/input.h"

namespace parifold {

// A message of 16 bits is at most 22, and two of them must be able to overturn a wrong LLR.
constexpr float kLargestWordLlr = 40;

// Three of the reference's messages cannot overturn this one, so it counts as known.
constexpr float kKnownWordLlr = 532;

PARIFOLD_PORTABLE inline float within_reach_of_words(float llr) {
  const float size = std::abs(llr);
  return size > kLargestWordLlr && size < kKnownWordLlr ? std::copysign(kLargestWordLlr, llr) : llr;
}

// For a value that is not NaN. Magnitudes compare as their bits do, which takes one instruction.
PARIFOLD_PORTABLE inline float clamped_to(float value, float largest) {
  const auto size =
      std::min(std::bit_cast<std::int32_t>(std::abs(value)), std::bit_cast<std::int32_t>(largest));
  return std::copysign(std::bit_cast<float>(size), value);
}

// Clamps to +-`largest` and rounds to the nearest integer, the same on every instruction set.
template <class T>
PARIFOLD_PORTABLE inline T round_within(float value, float largest) {
  // Adding this leaves the nearest integer in the low bits.
  constexpr float kRounder = 0x1.8p23F;
  return static_cast<T>(std::bit_cast<std::int32_t>(clamped_to(value, largest) + kRounder));
}

// A posterior lacks the part of its LLR that was cut off, unless it has overturned that LLR.
PARIFOLD_PORTABLE inline float with_excess(float posterior, float excess) {
  return posterior + (posterior * excess > 0 ? excess : 0);
}

// LLRs as a kernel holds them, in float or int16_t, and the way back to soft output.
template <class T>
struct HeldLlrs {
  float units_per_nat;

  PARIFOLD_PORTABLE T held(float llr) const {
    if constexpr (std::is_integral_v<T>) {
      return round_within<T>(within_reach_of_words(llr) * units_per_nat,
                             std::numeric_limits<T>::max());
    } else {
      return llr * units_per_nat;
    }
  }

  // Writes the outputs that are not null, for a variable whose input was `llr`.
  PARIFOLD_PORTABLE void write(float llr, T held_posterior, float output_gain, float* soft,
                               float* extrinsic) const {
    const auto prior = static_cast<float>(held(llr));
    const auto posterior = static_cast<float>(held_posterior);
    const bool was_cut = std::is_integral_v<T> && std::abs(llr) > kLargestWordLlr;
    const float whole =
        with_excess(posterior / units_per_nat, was_cut ? llr - prior / units_per_nat : 0);
    if (soft != nullptr) *soft = common::soft_output_of(whole, output_gain);
    if (extrinsic == nullptr) return;
    *extrinsic = common::soft_output_of(was_cut ? whole - llr : (posterior - prior) / units_per_nat,
                                        output_gain);
  }
};

}  // namespace parifold
