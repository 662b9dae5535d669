// A check of d bits is even with the chance (1 + b) / 2, where its bias b is (1 - 2 p)^d.
#include "reconcile/bits/error_rates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace parifold::reconcile {
namespace {

constexpr double kLeastErrorRate = 1e-6;

struct MeasuredBias {
  double value;
  // So many checks would measure it as well.
  double checks;

  double variance() const { return (1 - value * value) / checks; }
};

// Half a check of each kind keeps the result from being 1.
double bias_of(double odd, double checks) { return 1 - 2 * (odd + 0.5) / (checks + 1); }
double bias_at(double rate, double degree) { return std::pow(1 - 2 * rate, degree); }

RateEstimate estimate_at(MeasuredBias bias, double degree) {
  const double rate = std::max((1 - std::pow(bias.value, 1 / degree)) / 2, kLeastErrorRate);
  const double slope = 2 * degree * bias.value / (1 - 2 * rate);
  return {rate, std::sqrt(bias.variance()) / slope / rate};
}

MeasuredBias pooled(std::span<const std::size_t> odd_checks, std::size_t checks_in_each) {
  const auto checks = static_cast<double>(odd_checks.size() * checks_in_each);
  const auto odd = static_cast<double>(std::reduce(odd_checks.begin(), odd_checks.end()));
  return {bias_of(odd, checks), checks};
}

// A chi-square test on runs of frames. Longer runs show a slower drift.
bool is_steady(const ProbeResults& results, MeasuredBias all) {
  const std::span odd_checks(results.odd_checks);
  for (std::size_t run = 1; 2 * run <= odd_checks.size(); run *= 4) {
    double sum = 0;
    double freedom = -1;
    for (std::size_t first = 0; first + run <= odd_checks.size(); first += run, ++freedom) {
      const MeasuredBias some = pooled(odd_checks.subspan(first, run), results.checks);
      sum += std::pow(some.value - all.value, 2) /
             (MeasuredBias{all.value, some.checks}.variance() + 4 / (some.checks * some.checks));
    }
    if (sum > freedom + 4 * std::sqrt(2 * freedom) + 8) return false;
  }
  return true;
}

// Fits a line to the frame and two on each side, unless the error rate jumps among them.
MeasuredBias bias_around(const ProbeResults& results, std::size_t frame) {
  constexpr std::size_t kReach = 2;
  const auto bias_in = [&](std::size_t i) {
    return pooled({&results.odd_checks[i], 1}, results.checks);
  };
  const std::size_t first = frame - std::min(frame, kReach);
  const std::size_t end = std::min(frame + kReach + 1, results.odd_checks.size());
  const auto offset_of = [&](std::size_t i) {
    return static_cast<double>(i) - static_cast<double>(frame);
  };
  const auto nearness_of = [&](std::size_t i) { return kReach + 1 - std::abs(offset_of(i)); };
  std::array<double, 3> moments{};
  for (std::size_t i = first; i < end; ++i) {
    for (std::size_t power = 0; power < moments.size(); ++power)
      moments[power] += nearness_of(i) * std::pow(offset_of(i), power);
  }
  double value = 0;
  double squares = 0;
  for (std::size_t i = first; i < end; ++i) {
    const double weight = nearness_of(i) * (moments[2] - offset_of(i) * moments[1]) /
                          (moments[0] * moments[2] - moments[1] * moments[1]);
    value += weight * bias_in(i).value;
    squares += weight * weight;
  }
  const MeasuredBias own = bias_in(frame);
  const bool fits = value < 1 && std::pow(value - own.value, 2) < 6 * own.variance();
  return fits ? MeasuredBias{value, own.checks / squares} : own;
}

}  // namespace

RateEstimate RateEstimate::given(double qber) { return {std::max(qber, kLeastErrorRate), 0.2}; }

std::optional<RateEstimate> mean_of(const RateEstimates& estimates) {
  const auto count = static_cast<double>(estimates.size());
  RateEstimate mean;
  for (const std::optional<RateEstimate>& estimate : estimates) {
    if (!estimate) return {};
    mean = {mean.value + estimate->value / count, mean.spread + estimate->spread / count};
  }
  return mean;
}

RateEstimates estimates_from_probe(const ProbeResults& results, std::optional<double> given) {
  const auto estimate_from = [&](MeasuredBias bias) -> std::optional<RateEstimate> {
    if (given) {
      // A short key has too few checks to improve on a figure that they do not contradict.
      const RateEstimate prior = RateEstimate::given(*given);
      const MeasuredBias expected{bias_at(prior.value, results.degree), bias.checks};
      if (estimate_at(expected, results.degree).spread > prior.spread &&
          std::pow(bias.value - expected.value, 2) < 4 * bias.variance())
        return prior;
    }
    if (bias.value < 3 / std::sqrt(bias.checks)) return {};
    return estimate_at(bias, results.degree);
  };
  const MeasuredBias all = pooled(results.odd_checks, results.checks);
  std::vector estimates(results.odd_checks.size(), estimate_from(all));
  if (is_steady(results, all)) return estimates;
  for (std::size_t frame = 0; frame < estimates.size(); ++frame)
    estimates[frame] = estimate_from(bias_around(results, frame));
  return estimates;
}

double estimate_from_syndrome(const KeyCode& code, std::size_t odd_checks, RateEstimate before) {
  const auto checks = static_cast<double>(code.syndrome_bits());
  const auto odd = static_cast<double>(odd_checks);
  // The prior has heavy tails, so that a clear syndrome can overrule it by any amount.
  const auto cost_at = [&](double rate) {
    double bias = 0;
    for (std::size_t row = 0; row < code.all_rows(); ++row)
      bias += bias_at(rate, code.degree_of(row)) / code.all_rows();
    const double surprise = std::log(rate / before.value) / std::max(before.spread, 0.02);
    return 2 * std::log1p(surprise * surprise / 3) - odd * std::log(1 - bias) -
           (checks - odd) * std::log1p(bias);
  };
  double best = before.value;
  double least = cost_at(best);
  for (int halvings = 0; halvings < 10; ++halvings) {
    const double centre = best;
    for (const double turns : {-4, -2, 2, 4}) {
      const double rate =
          std::clamp(centre * std::exp(std::ldexp(turns, -halvings)), kLeastErrorRate, 0.3);
      const double cost = cost_at(rate);
      best = cost < least ? rate : best;
      least = std::min(cost, least);
    }
  }
  return best;
}

}  // namespace parifold::reconcile
