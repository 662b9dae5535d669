#include "reconcile/samples/normalising.hpp"

#include <sodium.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "backends/gpu/frames/channel_math.h"
#include "backends/keys/key_frame.h"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "core/soft_types.hpp"
#include "reconcile/confirmation.hpp"

// The loops are plain C++, which the compiler turns into vectors for each kind of CPU.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reconcile/samples/normalising.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::reconcile::HWY_NAMESPACE {
namespace {

// Each run of so many samples has its own means, because offsets drift.
constexpr std::size_t kRun = 4096;
constexpr std::size_t kGroup = MOST_DIMENSIONS;

// One value for the even samples, and one for the odd.
using Quadratures = std::array<double, 2>;

// A run of samples, less their means. Unknown ones are 0.
class CentredRun {
 public:
  CentredRun(const SoftValues& samples, std::size_t first, std::size_t end, bool may_have_glitches)
      : size_(std::min(kRun, end - first)) {
    const std::ptrdiff_t stride = samples.strides() ? samples.strides()->value : 1;
    with_type(samples.type(), [&]<class T>(T /*type*/) {
      const T* const from = static_cast<const T*>(samples.data());
      for (std::size_t i = 0; i < size_; ++i)
        values_[i] =
            static_cast<double>(number_of(from[static_cast<std::ptrdiff_t>(first + i) * stride]));
    });
    for (std::size_t group = 0; group < size_; group += kGroup) judge_group(group);
    centre();
    // A large glitch hides smaller ones.
    constexpr int kMostSearches = 4;
    for (int i = 0; may_have_glitches && i < kMostSearches && drop_glitches(); ++i) centre();
  }

  std::span<double> values() { return std::span(values_).first(size_); }
  bool is_known(std::size_t sample) const { return is_known_[sample / kGroup]; }
  // The known samples of each quadrature.
  double pairs() const { return static_cast<double>(pairs_); }
  std::size_t nans() const { return nans_; }
  bool had_glitches() const { return had_glitches_; }

  // The usual distance between neighbouring values of a quadrature.
  double grid(std::size_t quadrature) const {
    std::vector<double> gaps;
    for (std::size_t i = quadrature; i < size_; i += 2) {
      if (is_known(i)) gaps.push_back(values_[i]);
    }
    std::ranges::sort(gaps);
    std::adjacent_difference(gaps.begin(), gaps.end(), gaps.begin());
    gaps.front() = 0;
    std::erase(gaps, 0.0);
    std::ranges::sort(gaps);
    return gaps.empty() ? 0 : gaps[gaps.size() / 2];
  }

 private:
  void judge_group(std::size_t first) {
    const auto own = std::span(values_).subspan(first).first<kGroup>();
    double sum = 0;
    for (std::size_t i = 0; i < kGroup; i += 2) sum += own[i] + own[i + 1];
    const bool is_stuck = std::equal(own.begin() + 2, own.end(), own.begin());
    const bool is_finite = std::isfinite(sum);
    if (!is_finite) nans_ += std::ranges::count_if(own, [](double x) { return !std::isfinite(x); });
    is_known_[first / kGroup] = is_finite && !is_stuck;
  }

  void clear_unknown() {
    pairs_ = 0;
    for (std::size_t group = 0; group < size_; group += kGroup) {
      if (!is_known(group)) std::fill_n(&values_[group], kGroup, 0);
      pairs_ += is_known(group) ? kGroup / 2 : 0;
    }
  }

  // Of each quadrature's known values, or of their magnitudes. Separate sums can share a vector.
  template <bool kOfMagnitudes>
  Quadratures means() const {
    std::array<double, kGroup> sums{};
    for (std::size_t group = 0; group < size_; group += kGroup) {
      for (std::size_t i = 0; i < kGroup; ++i)
        sums[i] += kOfMagnitudes ? std::abs(values_[group + i]) : values_[group + i];
    }
    Quadratures both{};
    for (std::size_t i = 0; i < kGroup; ++i) both[i % 2] += sums[i] / std::max(pairs(), 1.0);
    return both;
  }

  void centre() {
    clear_unknown();
    const Quadratures offsets = means<false>();
    for (std::size_t i = 0; i < size_; i += 2) {
      values_[i] -= offsets[0];
      values_[i + 1] -= offsets[1];
    }
    clear_unknown();
  }

  // One glitch would otherwise set the scale of its whole frame. Returns whether there was any.
  bool drop_glitches() {
    // That is over 9 standard deviations, which a Gaussian sample never reaches.
    constexpr double kMostMagnitudes = 12;
    const Quadratures usual = means<true>();
    const auto is_glitch = [&](std::size_t i, std::size_t quadrature) HWY_ATTR {
      return std::abs(values_[i + quadrature]) > kMostMagnitudes * usual[quadrature];
    };
    std::size_t count = 0;
    for (std::size_t i = 0; i < size_; i += 2)
      count += (is_glitch(i, 0) ? 1 : 0) + (is_glitch(i, 1) ? 1 : 0);
    for (std::size_t i = 0; count != 0 && i < size_; i += 2) {
      if (is_glitch(i, 0) || is_glitch(i, 1)) is_known_[i / kGroup] = false;
    }
    had_glitches_ |= count != 0;
    return count != 0;
  }

  std::size_t size_;
  std::array<double, kRun> values_;
  std::array<bool, kRun / kGroup> is_known_{};
  std::size_t pairs_ = 0;
  bool had_glitches_ = false;
  std::size_t nans_ = 0;
};

struct SampleScales {
  Quadratures deviations{};
  Quadratures grids{};
  double pairs = 0;
  bool has_glitches = false;
};

SampleScales scales_of(const SoftValues& samples, std::size_t count) {
  SampleScales scales;
  // Separate sums can share a vector.
  std::array<double, kGroup> squares{};
  double most_pairs = 0;
  for (std::size_t first = 0; first < count; first += kRun) {
    CentredRun run(samples, first, count, true);
    scales.has_glitches |= run.had_glitches();
    for (auto rest = run.values(); !rest.empty(); rest = rest.subspan(kGroup)) {
      for (std::size_t i = 0; i < kGroup; ++i) squares[i] += rest[i] * rest[i];
    }
    scales.pairs += run.pairs();
    if (run.pairs() <= 2 * most_pairs) continue;
    most_pairs = run.pairs();
    scales.grids = {run.grid(0), run.grid(1)};
  }
  for (std::size_t i = 0; i < kGroup; ++i) scales.deviations[i % 2] += squares[i];
  for (double& deviation : scales.deviations)
    deviation = std::sqrt(deviation / std::max(scales.pairs, 1.0));
  return scales;
}

void require_fine_steps(const SampleScales& scales) {
  for (const std::size_t i : {0, 1}) {
    if (scales.pairs != 0 && scales.grids[i] == 0)
      refuse(
          "every other sample is the same, so they cannot hide a key; give only those that vary");
    if (scales.grids[i] > scales.deviations[i] / 4)
      refuse(
          "the samples are too coarse to hide a key: they come in steps of {:.3g}, and their "
          "standard deviation of {:.3g} must be at least 4 steps; for bits, give qber",
          scales.grids[i], scales.deviations[i]);
  }
}

Quadratures secret_gaussians() {
  std::array<std::uint32_t, 2> words;
  fill_with_secret_randomness(std::as_writable_bytes(std::span(words)));
  const auto [first, second] = common::two_gaussians(words[0], words[1]);
  return {first, second};
}

// Adds the means that the run might have had by chance. It also adds the sum of two uniform draws,
// each one step wide, which leaves no trace of the steps.
void add_secret_noise(CentredRun& run, const SampleScales& scales) {
  std::array<std::uint8_t, randombytes_SEEDBYTES> seed;
  fill_with_secret_randomness(std::as_writable_bytes(std::span(seed)));
  std::array<std::int16_t, 2 * kRun> draws;
  randombytes_buf_deterministic(draws.data(), sizeof draws, seed.data());
  Quadratures means = secret_gaussians();
  for (const std::size_t i : {0, 1})
    means[i] *= scales.deviations[i] / std::sqrt(std::max(run.pairs(), 1.0));
  const Quadratures steps = {scales.grids[0] / 65536, scales.grids[1] / 65536};
  const std::span<double> values = run.values();
  for (std::size_t group = 0; group < values.size(); group += kGroup) {
    const double weight = run.is_known(group) ? 1 : 0;
    for (std::size_t i = 0; i < kGroup; ++i)
      values[group + i] +=
          weight * (means[i % 2] + (draws[group + i] + draws[kRun + group + i] + 1) * steps[i % 2]);
  }
}

}  // namespace

std::size_t normalise_here(const SoftValues& samples, bool is_published,
                           std::span<std::int16_t> normalised) {
  const SampleScales scales = scales_of(samples, normalised.size());
  if (is_published) require_fine_steps(scales);
  Quadratures gains = is_published ? secret_gaussians() : Quadratures{};
  for (const std::size_t i : {0, 1}) {
    gains[i] = scales.deviations[i] > 0 ? (1 + gains[i] / std::sqrt(2 * scales.pairs)) *
                                              SAMPLE_UNIT / scales.deviations[i]
                                        : 0;
  }
  std::size_t nans = 0;
  for (std::size_t first = 0; first < normalised.size(); first += kRun) {
    CentredRun run(samples, first, normalised.size(), scales.has_glitches);
    if (is_published) add_secret_noise(run, scales);
    const std::span<const double> values = run.values();
    for (std::size_t pair = 0; pair < values.size(); pair += 2) {
      for (std::size_t i = 0; i < 2; ++i) {
        const auto value = static_cast<float>(values[pair + i] * gains[i]);
        const float fitting = common::lesser(common::greater(value, -32767), 32767);
        normalised[first + pair + i] =
            static_cast<std::int16_t>(fitting + std::copysign(0.5F, fitting));
      }
    }
    nans += run.nans();
  }
  return nans;
}

// The rotations tell no more than the samples' divergence from independent Gaussians. For each
// sample, that is half the sum of the squared correlations, or all of it if only pairs correlate.
std::size_t count_exposed_here(std::span<const std::int16_t> normalised) {
  // For independent samples, the nats are chi-square with 8 degrees of freedom.
  constexpr double kMostByChance = 50;
  std::array<double, kGroup + 1> products{};
  double known = 0;
  for (std::size_t first = 0; first < normalised.size(); first += kRun) {
    // At this size, a run's products add up in 32 bits.
    std::array<std::int16_t, kRun + kGroup> small{};
    const auto run = normalised.subspan(first, std::min(kRun, normalised.size() - first));
    int nonzero = 0;
    for (std::size_t i = 0; i < run.size(); ++i) {
      small[i] = static_cast<std::int16_t>(run[i] / 64);
      nonzero += run[i] != 0 ? 1 : 0;
    }
    known += nonzero;
    for (std::size_t lag = 0; lag < products.size(); ++lag)
      products[lag] += std::inner_product(small.begin(), small.begin() + kRun, &small[lag], 0);
  }
  const double squares =
      std::inner_product(products.begin() + 1, products.end(), &products[1], 0.0);
  const double nats = known * squares / std::max(products[0] * products[0], 1.0);
  return nats > kMostByChance ? static_cast<std::size_t>(std::ceil(nats / std::numbers::ln2)) : 0;
}

}  // namespace parifold::reconcile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold::reconcile {

HWY_EXPORT(normalise_here);
HWY_EXPORT(count_exposed_here);

std::size_t normalise_samples(const SoftValues& samples, bool is_published,
                              std::span<std::int16_t> normalised) {
  choose_fastest_ciphers();
  return HWY_DYNAMIC_DISPATCH(normalise_here)(samples, is_published, normalised);
}

std::size_t exposed_bits(std::span<const std::int16_t> normalised) {
  return HWY_DYNAMIC_DISPATCH(count_exposed_here)(normalised);
}

}  // namespace parifold::reconcile
#endif
