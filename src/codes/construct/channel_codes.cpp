#include "codes/construct/channel_codes.hpp"

#include <algorithm>
#include <cmath>

#include "codes/construct/long_ensembles.hpp"
#include "core/capacity.hpp"
#include "core/errors.hpp"
#include "parifold/code.hpp"

namespace parifold {

// The first margin is the ensembles' own. The second covers a frame's luck, which shrinks with the
// root of its information.
double safe_rate_for_flips(double qber, double bits) {
  const double entropy = binary_entropy(qber);
  const double steepness = std::log2((1 - qber) / qber) * std::sqrt(qber * (1 - qber));
  const double f = std::max({1.015 - 0.024 * std::log(entropy), 1.065, 0.66 + 0.61 * entropy});
  return 1 - f * entropy - 5 * steepness / std::sqrt(bits);
}

double usual_rate_for_noise(double capacity, double bits) {
  const double beta = 0.975 - 0.15 * capacity * capacity * (1 - capacity);
  return capacity * (beta - 2.7 / std::sqrt(capacity * bits));
}

double safe_rate_for_noise(double capacity, double bits) {
  return usual_rate_for_noise(capacity, bits) - 0.02 * capacity - 4.5 * std::sqrt(capacity / bits);
}

void require_key_channel(std::optional<double> qber, std::optional<double> snr, LeastNoise least) {
  if (qber.has_value() == snr.has_value())
    refuse("give either qber, for a key of bits, or snr, for Gaussian samples");
  if (qber) in_range("qber, which is a share such as 0.03,", *qber, least.qber, 0.25);
  if (snr) in_range("snr, which is a ratio and not in dB,", *snr, least.snr, 10.0);
}

Code Code::for_channel(const KeyChannel& channel) {
  require_key_channel(channel.qber, channel.snr, {0.001, 0.01});
  const auto n = static_cast<double>(
      in_range<std::size_t>("n", channel.n, kShortestLongCode, kLongestLongCode));
  const double rate = channel.qber
                          ? safe_rate_for_flips(*channel.qber, n)
                          : safe_rate_for_noise(rotation_capacity(channel.snr.value_or(0), 8), n);
  if (rate < kLeastLongRate)
    refuse("a code of {} variables is too short for this channel; give a larger n", channel.n);
  const double named =
      std::floor(std::min(rate, kMostLongRate) * kPartsOfALongRate + 1e-9) / kPartsOfALongRate;
  const Code code = parse(fmt::format("long:rate={},channel={},n={},version=2", named,
                                      channel.qber ? "bsc" : "awgn", channel.n));
  // Only at a low rate is a step between names worth puncturing.
  return channel.snr && rate > 1.003 * named ? code.adapted({.rate = rate}) : code;
}

}  // namespace parifold
