#include "backends/host_frame.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "backends/host_input.hpp"

namespace parifold {
namespace {

// The power of two that brings a frame's typical LLR to where integers have room on both sides.
float fitting_factor(std::span<const float> values, float gain) {
  constexpr float kLeast = 0.5F;
  constexpr float kMost = 8;
  std::array<float, 63> sample{};
  auto* end = sample.begin();
  for (std::size_t i = 0; i < values.size(); i += ceil_div(values.size(), sample.size())) {
    const float magnitude = std::abs(values[i] * gain);
    if (magnitude > 1e-25F && magnitude < kCertainLlr) *end++ = magnitude;
  }
  if (end == sample.begin()) return 1;
  auto* const median = sample.begin() + (end - sample.begin()) / 2;
  std::nth_element(sample.begin(), median, end);
  float factor = 1;
  while (*median * factor > kMost) factor /= 2;
  while (*median * factor < kLeast) factor *= 2;
  return factor;
}

template <class T>
float representable(float value) {
  if constexpr (std::is_integral_v<T>) {
    constexpr float kLargest = std::numeric_limits<T>::max();
    // Adding and subtracting this rounds to the nearest integer, on any instruction set.
    constexpr float kRounder = 0x1.8p23F;
    return (std::min(std::max(value, -kLargest), kLargest) + kRounder) - kRounder;
  }
  return value;
}

}  // namespace

template <class T>
HostFrame<T>::HostFrame(const LdpcPlan& plan, float units_per_nat)
    : plan_(plan), units_per_nat_(units_per_nat), sent_(plan.sent) {}

template <class T>
typename HostFrame<T>::Reading HostFrame<T>::read_sent(const Batch& batch, std::size_t frame) {
  const InputFormat format = batch.format;
  read_values(format, batch.input[frame], 0, sent_);
  const float gain = frame_gain(format, batch.input[frame], sent_.size());
  // Min-sum without an offset works at any scale, and its users count on that.
  const bool any_scale = std::is_integral_v<T> && plan_.rules.min_sum && plan_.rules.offset == 0;
  const float units = units_per_nat_ * (any_scale ? fitting_factor(sent_, gain) : 1);
  const float units_when_known = units_per_nat_;
  const std::uint32_t nans = apply_gain(gain, sent_);
  for (float& llr : sent_) {
    llr = representable<T>(llr * (std::abs(llr) < kCertainLlr ? units : units_when_known));
  }
  return {nans, units};
}

template <class T>
std::uint32_t HostFrame<T>::load(const Batch& batch, std::size_t frame, std::span<T> llrs) {
  const std::uint32_t nans = read_sent(batch, frame).nans;
  if (plan_.sent_in_order) {
    const auto rest =
        std::ranges::transform(sent_, llrs.begin(), [](float llr) { return static_cast<T>(llr); });
    std::fill(rest.out, llrs.end(), T{0});
  } else {
    std::ranges::transform(plan_.sources, llrs.begin(), [&](std::int32_t source) {
      return static_cast<T>(source < 0
                                ? representable<T>(llr_without_input(source) * units_per_nat_)
                                : sent_[static_cast<std::size_t>(source)]);
    });
  }
  return nans;
}

template <class T>
void HostFrame<T>::store(const Batch& batch, std::size_t frame, std::span<const T> posteriors,
                         Outcome outcome) {
  const float nats = batch.soft || batch.extrinsic ? 1 / read_sent(batch, frame).units_per_nat : 0;
  if (batch.bits) {
    const BitSelection selection = batch.selection;
    pack_bits(batch.bits[frame], selection.count,
              [&](std::size_t i) { return posteriors[selection[i]] < 0; });
  }
  if (batch.soft) {
    std::ranges::transform(posteriors, batch.soft[frame],
                           [&](T llr) { return static_cast<float>(llr) * nats; });
  }
  if (batch.extrinsic) {
    for (std::size_t variable = 0; variable < plan_.n; ++variable) {
      const std::int32_t source = plan_.sources[variable];
      if (source < 0) continue;
      batch.extrinsic[frame][source] =
          (static_cast<float>(posteriors[variable]) - sent_[static_cast<std::size_t>(source)]) *
          nats;
    }
  }
  if (batch.outcomes) {
    // A variable in no check can be undecided while every check holds.
    const auto output = posteriors.first(plan_.checks_to_test(batch) < plan_.m ? plan_.k : plan_.n);
    outcome.ok = outcome.unsatisfied == 0 && std::ranges::count(output, T{0}) == 0;
    *batch.outcomes[frame] = outcome;
  }
}

template class HostFrame<float>;
template class HostFrame<std::int16_t>;

}  // namespace parifold
