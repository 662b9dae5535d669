#include "core/capacity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace parifold {
namespace {

// The mean of `of(LLR)` when 0 is sent. The trapezoid rule converges fast under a Gaussian.
template <class Function>
double mean_over_llrs(double sigma, Function of) {
  constexpr int kSteps = 100;
  constexpr double kReach = 10;
  double sum = 0;
  double weights = 0;
  for (int step = -kSteps; step <= kSteps; ++step) {
    const double noise = kReach * step / kSteps;
    const double weight = std::exp(-noise * noise / 2);
    sum += weight * of(2 * (1 + sigma * noise) / (sigma * sigma));
    weights += weight;
  }
  return sum / weights;
}

double information(double llr) {
  return 1 - (std::max(-llr, 0.0) + std::log1p(std::exp(-std::abs(llr)))) / std::numbers::ln2;
}

}  // namespace

double binary_entropy(double probability) {
  if (probability <= 0 || probability >= 1) return 0;
  return -probability * std::log2(probability) - (1 - probability) * std::log2(1 - probability);
}

double awgn_capacity(double sigma) { return mean_over_llrs(sigma, information); }

}  // namespace parifold
