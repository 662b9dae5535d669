#include "core/capacity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace parifold {
namespace {

// The mean of `of(LLR)` when 0 is sent. The trapezoid rule converges fast under a Gaussian.
template <class Function>
double mean_over_llrs(double sigma, Function of) {
  constexpr int kSteps = 400;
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

// The normal approximation of the best rate at a frame error rate of 0.01.
double achievable_rate(double sigma, std::size_t length) {
  constexpr double kQuantile = 2.326;
  const double capacity = awgn_capacity(sigma);
  const double dispersion =
      mean_over_llrs(sigma, [&](double llr) { return std::pow(information(llr) - capacity, 2); });
  return capacity - kQuantile * std::sqrt(dispersion / static_cast<double>(length));
}

}  // namespace

double binary_entropy(double probability) {
  if (probability <= 0 || probability >= 1) return 0;
  return -probability * std::log2(probability) - (1 - probability) * std::log2(1 - probability);
}

double awgn_capacity(double sigma) { return mean_over_llrs(sigma, information); }

double awgn_mean_llr_magnitude(double sigma) {
  return mean_over_llrs(sigma, [](double llr) { return std::abs(llr); });
}

double waterfall_sigma(double rate, std::size_t length) {
  // Practical codes stay about 0.3 dB from the best ones.
  constexpr double kPracticalShare = 0.966;
  double low = 0.25;
  double high = 20;
  for (int step = 0; step < 16; ++step) {
    const double middle = std::sqrt(low * high);
    (achievable_rate(middle, length) > rate ? low : high) = middle;
  }
  return low * kPracticalShare;
}

}  // namespace parifold
