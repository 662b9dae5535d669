#include "backends/host/host_frame.hpp"

#include <algorithm>
#include <limits>

#include "backends/host/host_input.hpp"
#include "backends/host/integer_llrs.hpp"

namespace parifold {
namespace {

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
typename HostFrame<T>::SentFacts HostFrame<T>::read_sent(const Batch& batch, std::size_t frame) {
  const FrameScale scale = fitter_.of_frame(batch, frame);
  read_values(batch.format, batch.input[frame], 0, sent_);
  return {apply_gain(scale.gain, sent_), scale.output_gain};
}

template <class T>
T HostFrame<T>::held(float llr) const {
  if constexpr (std::is_integral_v<T>) llr = within_reach_of_words(llr);
  return static_cast<T>(representable<T>(llr * units_per_nat_));
}

template <class T>
std::uint32_t HostFrame<T>::load(const Batch& batch, std::size_t frame, std::span<T> llrs) {
  const std::uint32_t nans = read_sent(batch, frame).nans;
  if (plan_.sent_in_order) {
    const auto rest =
        std::ranges::transform(sent_, llrs.begin(), [&](float llr) { return held(llr); });
    std::fill(rest.out, llrs.end(), T{0});
  } else {
    std::ranges::transform(plan_.sources, llrs.begin(), [&](std::int32_t source) {
      return held(source < 0 ? llr_without_input(source) : sent_[static_cast<std::size_t>(source)]);
    });
  }
  return nans;
}

template <class T>
void HostFrame<T>::store(const Batch& batch, std::size_t frame, std::span<const T> posteriors,
                         Outcome outcome) {
  if (batch.bits) {
    const BitSelection selection = batch.selection;
    pack_bits(batch.bits[frame], selection.count,
              [&](std::size_t i) { return posteriors[selection[i]] < 0; });
  }
  if (batch.soft || batch.extrinsic) {
    const float output_gain = read_sent(batch, frame).output_gain;
    for (std::size_t variable = 0; variable < plan_.n; ++variable) {
      const std::int32_t source = plan_.sources[variable];
      const float llr =
          source < 0 ? llr_without_input(source) : sent_[static_cast<std::size_t>(source)];
      const auto prior = static_cast<float>(held(llr));
      const auto posterior = static_cast<float>(posteriors[variable]);
      const bool was_cut = std::is_integral_v<T> && std::abs(llr) > kLargestWordLlr;
      const float soft =
          with_excess(posterior / units_per_nat_, was_cut ? llr - prior / units_per_nat_ : 0);
      if (batch.soft) batch.soft[frame][variable] = common::soft_output_of(soft, output_gain);
      if (!batch.extrinsic || source < 0) continue;
      batch.extrinsic[frame][source] = common::soft_output_of(
          was_cut ? soft - llr : (posterior - prior) / units_per_nat_, output_gain);
    }
  }
  if (batch.outcomes) {
    // A variable in no check can be undecided while every check holds.
    const auto output = posteriors.first(plan_.checks_to_test(batch) < plan_.m ? plan_.k : plan_.n);
    outcome.ok = outcome.ok && outcome.unsatisfied == 0 && std::ranges::count(output, T{0}) == 0;
    *batch.outcomes[frame] = outcome;
  }
}

template class HostFrame<float>;
template class HostFrame<std::int16_t>;

}  // namespace parifold
