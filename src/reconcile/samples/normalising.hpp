#pragma once

#include <cstdint>
#include <span>

#include "parifold/soft_values.hpp"

namespace parifold::reconcile {

// Gives samples the mean 0 and the root mean square SAMPLE_UNIT, and returns how many are not
// finite. Such a sample makes its group of MOST_DIMENSIONS all 0.
//
// The sender's samples are published in a secret rotation. A converter's grid, or a sum of exactly
// 0, would tell something about that rotation, so a little secret noise hides both.
std::size_t normalise_samples(const SoftValues& samples, bool is_published,
                              std::span<std::int16_t> normalised);

}  // namespace parifold::reconcile
