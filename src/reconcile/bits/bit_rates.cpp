// The constants here are fits to the cases of bench/keys.py, and to shorter keys.
#include "reconcile/bits/bit_rates.hpp"

#include <algorithm>
#include <cmath>

#include "codes/construct/channel_codes.hpp"
#include "core/bits.hpp"
#include "core/capacity.hpp"

namespace parifold::reconcile {
namespace {

// A frame that would leak a larger share of its bits is not worth keeping.
constexpr double kMostLeak = 0.9;
// Frames and probes are never laid out for a lower error rate.
constexpr double kLeastPlannedRate = 0.001;

// The share of a long frame's bits that must leak before it decodes, but for the hash.
double usual_leak_at(double error_rate) {
  const double entropy = binary_entropy(error_rate);
  return entropy * std::max(1.015 - 0.021 * std::log(std::max(entropy, 0.02)), 1.0);
}

// How many rows of a syndrome the probes are worth. If the error rate is far below the given one,
// nearly all their checks are even, and so say little.
double worth_of(const Probes& probes, double error_rate) {
  constexpr double kUsualEntropy = 0.75;
  const double odd = (1 - std::pow(1 - 2 * error_rate, probes.first_degree)) / 2;
  return probes.all_rows() * std::min(binary_entropy(odd) / kUsualEntropy, 1.0);
}

}  // namespace

BitCut cut_for_bits(std::size_t length, double qber, bool one_way) {
  const double rate = std::max(qber, kLeastPlannedRate);
  // That leaves about 50 block rows. One way, only a longer frame can even out its luck.
  const auto columns = static_cast<std::size_t>(std::clamp(8 / rate, 256.0, 2048.0));
  const std::size_t z =
      std::min<std::size_t>(round_up(length / columns + 1, KEY_BUNDLE), one_way ? 2048 : 512);
  const std::size_t all_columns = ceil_div(length, z);
  const std::size_t frames = std::max<std::size_t>((all_columns + columns / 2) / columns, 1);
  const std::size_t probe_rows = one_way ? 0 : std::clamp<std::size_t>(64 / frames, 1, 3);
  // A check with 0.4 errors says most about the error rate. Many frames together say enough anyway,
  // and denser checks help more with decoding.
  const double errors = probe_rows > 1 ? 0.4 : 0.6;
  const std::size_t degree =
      std::min(static_cast<std::size_t>(errors / rate), all_columns / frames / 2);
  return {static_cast<std::uint32_t>(z),
          frames,
          {.rows = static_cast<std::uint32_t>(probe_rows),
           .first_degree = static_cast<std::uint32_t>(degree)}};
}

std::uint32_t rows_for_one_way(const KeyShape& shape, double qber) {
  const double columns = shape.columns;
  const double rate = safe_rate_for_flips(std::max(qber, kLeastPlannedRate), columns * shape.z);
  return static_cast<std::uint32_t>(
      std::clamp<double>(std::ceil((1 - rate) * columns), kLeastSyndromeRows, columns - 1));
}

// A parity too many is wasted, and a few revealed bits do as much good as parities. But revealing
// makes up badly for a large shortfall, above all where errors are rare.
std::uint32_t rows_to_begin_with(const KeyShape& shape, RateEstimate error_rate) {
  const double spread = std::min(error_rate.spread, 1.0);
  const double rarity = std::max(std::log(0.015 / error_rate.value), 0.0);
  const double deviations = std::min(7 * spread + rarity / 2 - 0.8, 1.7);
  const double rate = std::min(error_rate.value * (1 + deviations * spread), 0.5);
  const double shortfall = shape.probes.all_rows() - worth_of(shape.probes, rate);
  const double rows = std::round(0.99 * usual_leak_at(rate) * shape.columns + shortfall);
  if (usual_leak_at(error_rate.value) > kMostLeak) return 0;
  return static_cast<std::uint32_t>(std::max<double>(
      std::min(rows, kMostLeak * shape.columns) - shape.probes.all_rows(), kLeastSyndromeRows));
}

void set_patience_for_bits(common::KeyFrame& frame, bool one_way) {
  frame.least_progress = 0.01F;
  frame.patience = one_way ? 40 : 4;
  // A whole window waits for its slowest frame.
  frame.most_iterations = one_way ? 500 : 40;
}

Revealing::Revealing(std::size_t length, std::size_t syndrome_bits, double error_rate,
                     double spread)
    : length_(static_cast<double>(length)),
      syndrome_bits_(static_cast<double>(syndrome_bits)),
      error_rate_(error_rate),
      careful_rounds_(spread < 0.025 ? 2 : 6) {}

// As a share of the syndrome. The doubt is twice the error rate at first. Once it has begun to
// fall, it says more than the error rate does.
double Revealing::missing_share(double doubt) const {
  const double relative_doubt = std::min(doubt / (2 * error_rate_), 1.0);
  const double by_doubt = 0.008 + 0.022 * relative_doubt;
  const double by_rate = (usual_leak_at(error_rate_) * length_ - revealed_) / syndrome_bits_ - 1;
  return relative_doubt > 0.75 ? std::max(0.7 * by_doubt, by_rate) : by_doubt;
}

// Two small steps do more good than a large one, as the second sees what the first has resolved.
std::uint32_t Revealing::next_count(double doubt, bool is_improving) {
  const double missing = missing_share(doubt);
  const double luck = 1.3 / std::sqrt(syndrome_bits_);
  const int late = rounds_++ - careful_rounds_;
  double share = missing + luck * std::exp2(late + 1);
  if (late == 0) share = 0.7 * missing + 0.9 * luck;
  if (late < 0) share = std::min(0.55 * missing, 0.02 + 0.15 * missing) + 0.1 * luck;
  if (is_improving) share *= 0.6;
  const double count = std::ceil(share * syndrome_bits_) + 4;
  revealed_ += count;
  return syndrome_bits_ + revealed_ > kMostLeak * length_ ? 0 : static_cast<std::uint32_t>(count);
}

}  // namespace parifold::reconcile
