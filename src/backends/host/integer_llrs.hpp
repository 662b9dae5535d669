// How the CPU's integer kernels hold LLRs that are too large for them.
#pragma once

#include <cmath>

namespace parifold {

// A message of 16 bits is at most 22, and two of them must be able to overturn a wrong LLR.
constexpr float kLargestWordLlr = 40;

// Three of the reference's messages cannot overturn this one, so it counts as known.
constexpr float kKnownWordLlr = 532;

inline float within_reach_of_words(float llr) {
  const float size = std::abs(llr);
  return size > kLargestWordLlr && size < kKnownWordLlr ? std::copysign(kLargestWordLlr, llr) : llr;
}

// A posterior lacks the part of its LLR that was cut off, unless it has overturned that LLR.
inline float with_excess(float posterior, float excess) {
  return posterior + (posterior * excess > 0 ? excess : 0);
}

}  // namespace parifold
