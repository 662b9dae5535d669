#pragma once

#include <span>

#include "simulation/random.hpp"

namespace parifold {

// What a channel makes of a 0. Each is symmetric, so a 1 is a 0 with the sign turned.
struct NoiseLevel {
  // The LLR without noise.
  float clean = 0;
  // The deviation of the LLRs, if the noise is Gaussian.
  float spread = 0;
  // Otherwise, a bit becomes `damaged` for this many of the 2^32 random words.
  std::uint64_t damaging_words = 0;
  float damaged = 0;
};

// The LLRs that a receiver gets when the packed bits `sent` are sent.
void receive(const NoiseLevel& level, const FrameRandom& random, const std::uint8_t* sent,
             std::span<float> llrs);

}  // namespace parifold
