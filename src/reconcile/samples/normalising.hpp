#pragma once

#include <cstdint>
#include <span>

#include "parifold/soft_values.hpp"

namespace parifold::reconcile {

// Gives samples the mean 0 and the root mean square SAMPLE_UNIT, and returns how many are not
// finite. Even and odd samples may be two quadratures, so each kind has its own mean and gain. A
// group of MOST_DIMENSIONS becomes all 0 if a sample is not finite or is a glitch, or if the
// detector was stuck.
//
// The sender's samples are published in a secret rotation. A converter's grid, or an exact mean or
// energy, would tell something about that rotation, so a little secret noise hides them.
std::size_t normalise_samples(const SoftValues& samples, bool is_published,
                              std::span<std::int16_t> normalised);

// What rotations of these samples tell about the key, because each sample correlates with its next
// few neighbours. It is 0 if chance explains the correlations, and holds only while they are small.
std::size_t exposed_bits(std::span<const std::int16_t> normalised);

}  // namespace parifold::reconcile
