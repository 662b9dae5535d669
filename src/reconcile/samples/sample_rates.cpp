#include "reconcile/samples/sample_rates.hpp"

#include <algorithm>
#include <cmath>

#include "codes/construct/channel_codes.hpp"
#include "core/bits.hpp"
#include "core/capacity.hpp"
#include "core/errors.hpp"

namespace parifold::reconcile {
namespace {

// Below this rate, repeating a code's bits loses almost nothing, and costs no decoding.
constexpr double kLeastCodeRate = 0.02;
constexpr double kUsualZ = 1024;
// In bits. A frame with less would have little left once its hash is counted.
constexpr double kLeastInformation = 512;

// Of the sizes of a block that give about so many columns, takes the one that comes nearest to
// `secret_bits`.
SampleCut blocks_for(double secret_bits, double columns) {
  constexpr double kSlack = 1.25;
  const auto columns_at = [&](std::uint32_t z) {
    return std::max(std::round(secret_bits / z), 1.0);
  };
  const auto miss_at = [&](std::uint32_t z) { return std::abs(columns_at(z) * z - secret_bits); };
  auto best = static_cast<std::uint32_t>(std::ceil(secret_bits / columns / kSlack / KEY_BUNDLE)) *
              KEY_BUNDLE;
  for (std::uint32_t z = best; z * columns <= secret_bits * kSlack; z += KEY_BUNDLE)
    best = miss_at(z) < miss_at(best) ? z : best;
  return {.z = best, .secret_columns = static_cast<std::uint32_t>(columns_at(best))};
}

}  // namespace

SampleCut cut_for_samples(std::size_t length, const ReconcileOptions& options) {
  const double snr = options.snr.value_or(0);
  const auto repeats = static_cast<std::uint32_t>(
      std::max(std::round(kLeastCodeRate / gaussian_capacity(snr)), 1.0));
  const double capacity = rotation_capacity(snr * repeats, options.dimensions * repeats);
  const double all_sent = static_cast<double>(length) / repeats;
  if (all_sent * capacity < kLeastInformation)
    refuse("{} samples are too few for a key at an SNR of {:.4g}; give at least {:.0f}", length,
           snr, std::ceil(kLeastInformation / capacity * repeats));
  // Longer frames get closer to capacity. At a low rate, a window would have too few to fill a GPU.
  const double columns = capacity < 0.08 ? 32 : 64;
  const double frames = std::max(std::round(all_sent * capacity / (columns * kUsualZ)), 1.0);
  const double sent = all_sent / frames;
  const double rate =
      options.one_way ? safe_rate_for_noise(capacity, sent) : usual_rate_for_noise(capacity, sent);
  // A code of a high rate needs more columns, to have enough rows.
  SampleCut cut = blocks_for(rate * sent, std::clamp(32 * rate / (1 - rate), columns, 200.0));
  cut.repeats = repeats;
  cut.frames = static_cast<std::size_t>(frames);
  return cut;
}

std::size_t bits_for_more(std::size_t secret_bits, int rounds) {
  const double share = 0.01 * std::pow(1.2, rounds);
  return 8 + static_cast<std::size_t>(share * static_cast<double>(secret_bits));
}

void set_patience_for_samples(common::KeyFrame& frame, bool one_way) {
  frame.least_progress = 0.005F;
  frame.patience = one_way ? 40 : 6;
  frame.most_iterations = one_way ? 1000 : 300;
}

}  // namespace parifold::reconcile
