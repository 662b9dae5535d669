#pragma once

#include <span>

#include "simulation/channel/random.hpp"

namespace parifold {

// The LLRs that a receiver gets when the packed bits `sent` are sent. Zeros fill the last symbol.
void receive(const common::NoiseLevel& level, const FrameRandom& random, const std::uint8_t* sent,
             std::span<float> llrs);

// Adds noise to the I and Q of as many symbols as there are variances, and writes those.
void disturb_symbols(const common::NoiseLevel& level, const FrameRandom& random, float* values,
                     std::span<float> variances);

}  // namespace parifold
