// The rates that suit a channel, for the ensembles of version 2. A safe one rarely loses a frame.
#pragma once

#include <optional>

namespace parifold {

// For frames of so many sent bits. These are fits to measured error rates.
double safe_rate_for_flips(double qber, double bits);
// `capacity` is in bits for each sent bit.
double safe_rate_for_noise(double capacity, double bits);
// At this rate, about half the frames decode without help.
double usual_rate_for_noise(double capacity, double bits);

struct LeastNoise {
  double qber;
  double snr;
};
// Refuses any but exactly one of the two, within its range.
void require_key_channel(std::optional<double> qber, std::optional<double> snr, LeastNoise least);

}  // namespace parifold
