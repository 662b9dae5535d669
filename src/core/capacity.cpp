#include "core/capacity.hpp"

#include <algorithm>
#include <array>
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

struct ChannelFacts {
  double capacity;
  double dispersion;
  double mean_magnitude;
};

// From sigma 0.25 to 20, in steps of 0.3 dB.
const std::array<ChannelFacts, 128>& awgn_table() {
  static const auto table = [] {
    std::array<ChannelFacts, 128> facts{};
    double sigma = 0.25;
    for (ChannelFacts& fact : facts) {
      const double capacity = awgn_capacity(sigma);
      const auto spread = [&](double llr) { return std::pow(information(llr) - capacity, 2); };
      fact = {capacity, mean_over_llrs(sigma, spread), awgn_mean_llr_magnitude(sigma)};
      sigma *= 1.035;
    }
    return facts;
  }();
  return table;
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

double waterfall_llr_magnitude(double rate, std::size_t length) {
  // The normal approximation of the best rate at a frame error rate of 0.01.
  const auto too_noisy = [&](const ChannelFacts& channel) {
    constexpr double kQuantile = 2.326;
    return channel.capacity -
               kQuantile * std::sqrt(channel.dispersion / static_cast<double>(length)) <=
           rate;
  };
  // Practical codes need a step less noise than the best ones.
  const auto& table = awgn_table();
  const auto index = std::ranges::find_if(table, too_noisy) - table.begin();
  return table[static_cast<std::size_t>(std::max<std::ptrdiff_t>(index - 1, 0))].mean_magnitude;
}

}  // namespace parifold
