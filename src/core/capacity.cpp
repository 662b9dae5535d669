#include "core/capacity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/errors.hpp"

namespace parifold {

double binary_entropy(double probability) {
  if (probability <= 0 || probability >= 1) return 0;
  return -probability * std::log2(probability) - (1 - probability) * std::log2(1 - probability);
}

// Averages an LLR's information when 0 is sent. The trapezoid rule converges fast under a Gaussian.
double awgn_capacity(double sigma) {
  constexpr int kSteps = 100;
  constexpr double kReach = 10;
  double sum = 0;
  double weights = 0;
  for (int step = -kSteps; step <= kSteps; ++step) {
    const double noise = kReach * step / kSteps;
    const double weight = std::exp(-noise * noise / 2);
    const double llr = 2 * (1 + sigma * noise) / (sigma * sigma);
    const double loss = std::max(-llr, 0.0) + std::log1p(std::exp(-std::abs(llr)));
    sum += weight * (1 - loss / std::numbers::ln2);
    weights += weight;
  }
  return sum / weights;
}

double gaussian_capacity(double snr) { return std::log2(1 + snr) / 2; }

// Such bits fade with the length of the receiver's vector, which has a chi distribution.
double rotation_capacity(double snr, unsigned dimensions) {
  constexpr int kSteps = 48;
  const double reach = 1 + 5 / std::sqrt(dimensions);
  double sum = 0;
  double weights = 0;
  for (int step = 0; step < kSteps; ++step) {
    const double gain = reach * (step + 0.5) / kSteps;
    const double weight =
        std::exp((dimensions - 1.0) * std::log(gain) - dimensions * (gain * gain - 1) / 2);
    sum += weight * awgn_capacity(1 / (gain * std::sqrt(snr)));
    weights += weight;
  }
  return sum / weights;
}

void require_dimensions(int dimensions) {
  if (dimensions != 1 && dimensions != 2 && dimensions != 4 && dimensions != 8)
    refuse("dimensions must be 1, 2, 4 or 8, not {}", dimensions);
}

}  // namespace parifold
