#include "core/capacity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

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

}  // namespace parifold
