#include "reconcile/samples/normalising.hpp"

#include <sodium.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "backends/gpu/frames/channel_math.h"
#include "backends/keys/key_frame.h"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "core/soft_types.hpp"

namespace parifold::reconcile {
namespace {

constexpr std::size_t kRun = 4096;

// Calls `visit(first, values)` on each run of the samples.
template <class Visit>
void for_each_run(const SoftValues& samples, std::size_t count, Visit visit) {
  const std::ptrdiff_t stride = samples.strides() ? samples.strides()->value : 1;
  std::array<double, kRun> run;
  for (std::size_t first = 0; first < count; first += kRun) {
    const auto values = std::span(run).first(std::min(kRun, count - first));
    with_type(samples.type(), [&]<class T>(T /*type*/) {
      const T* const from = static_cast<const T*>(samples.data());
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] =
            static_cast<double>(number_of(from[static_cast<std::ptrdiff_t>(first + i) * stride]));
    });
    visit(first, values);
  }
}

struct SampleMoments {
  double mean = 0;
  double deviation = 0;
  // The usual distance between neighbouring values among the first few.
  double grid = 0;
};

SampleMoments moments_of(const SoftValues& samples, std::size_t count) {
  std::vector<double> first_few;
  // Separate sums can share a vector.
  std::array<double, MOST_DIMENSIONS> sums{};
  std::array<double, MOST_DIMENSIONS> squares{};
  std::array<double, MOST_DIMENSIONS> counts{};
  for_each_run(samples, count, [&](std::size_t /*first*/, std::span<const double> values) {
    if (first_few.size() < kRun / 2)
      std::ranges::copy_if(values, std::back_inserter(first_few),
                           [](double value) { return std::isfinite(value); });
    // With a sample as the origin, a large mean costs no precision.
    const double origin = first_few.empty() ? 0 : first_few.front();
    for (std::size_t group = 0; group < values.size(); group += MOST_DIMENSIONS) {
      for (std::size_t i = 0; i < MOST_DIMENSIONS; ++i) {
        const bool is_finite = std::isfinite(values[group + i]);
        const double value = is_finite ? values[group + i] - origin : 0;
        sums[i] += value;
        squares[i] += value * value;
        counts[i] += is_finite ? 1 : 0;
      }
    }
  });
  if (first_few.empty()) return {};
  const auto mean_of = [&](const auto& parts) {
    return std::reduce(parts.begin(), parts.end()) / std::reduce(counts.begin(), counts.end());
  };
  const double offset = mean_of(sums);
  SampleMoments moments{first_few.front() + offset,
                        std::sqrt(std::max(mean_of(squares) - offset * offset, 0.0))};

  std::ranges::sort(first_few);
  std::vector<double> gaps(first_few.size());
  std::adjacent_difference(first_few.begin(), first_few.end(), gaps.begin());
  gaps.front() = 0;
  std::erase(gaps, 0.0);
  std::ranges::sort(gaps);
  moments.grid = gaps.empty() ? 0 : gaps[gaps.size() / 2];
  return moments;
}

// The sum of two uniform draws, each one step wide, leaves no trace of the steps.
void add_dither(std::span<double> values, double step) {
  std::array<std::uint8_t, randombytes_SEEDBYTES> seed;
  fill_with_secret_randomness(std::as_writable_bytes(std::span(seed)));
  std::array<std::int16_t, 2 * kRun> draws;
  randombytes_buf_deterministic(draws.data(), sizeof draws, seed.data());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] += (draws[i] + draws[kRun + i] + 1) * (step / 65536);
}

// The mean that so many samples of this deviation might have had by chance.
double secret_mean(double deviation, std::size_t count) {
  std::array<std::uint32_t, 2> words;
  fill_with_secret_randomness(std::as_writable_bytes(std::span(words)));
  return common::two_gaussians(words[0], words[1]).first * deviation /
         std::sqrt(static_cast<double>(count));
}

}  // namespace

std::size_t normalise_samples(const SoftValues& samples, bool is_published,
                              std::span<std::int16_t> normalised) {
  const SampleMoments moments = moments_of(samples, normalised.size());
  if (is_published && moments.grid > moments.deviation / 4)
    refuse(
        "the samples are too coarse to hide a key: they come in steps of {:.3g}, and their "
        "standard deviation of {:.3g} must be at least 4 steps; for bits, give qber",
        moments.grid, moments.deviation);
  const double mean =
      moments.mean + (is_published ? secret_mean(moments.deviation, normalised.size()) : 0);
  const double gain = moments.deviation > 0 ? SAMPLE_UNIT / moments.deviation : 0;
  std::size_t nans = 0;
  for_each_run(samples, normalised.size(), [&](std::size_t first, std::span<double> values) {
    if (is_published) add_dither(values, moments.grid);
    for (std::size_t group = 0; group < values.size(); group += MOST_DIMENSIONS) {
      const auto own = values.subspan(group).first<MOST_DIMENSIONS>();
      const auto unknown = std::ranges::count_if(own, [](double x) { return !std::isfinite(x); });
      nans += static_cast<std::size_t>(unknown);
      for (std::size_t i = 0; i < MOST_DIMENSIONS; ++i) {
        const double value =
            unknown != 0 ? 0 : std::clamp((own[i] - mean) * gain, -32767.0, 32767.0);
        normalised[first + group + i] =
            static_cast<std::int16_t>(value + std::copysign(0.5, value));
      }
    }
  });
  return nans;
}

}  // namespace parifold::reconcile
