#include "backends/host/host_frame.hpp"

#include <algorithm>

namespace parifold {

template <class T>
HostFrame<T>::HostFrame(const LdpcPlan& plan, float units_per_nat)
    : plan_(plan), llrs_{units_per_nat}, sent_(plan.sent) {}

template <class T>
std::uint32_t HostFrame<T>::load(const Batch& batch, std::size_t frame, std::span<T> llrs) {
  const std::uint32_t nans = read_sent(batch, frame, fitter_.of_frame(batch, frame).gain, sent_);
  if (plan_.first_sent) {
    const auto first = std::fill_n(llrs.begin(), *plan_.first_sent, T{0});
    const auto rest =
        std::ranges::transform(sent_, first, [&](float llr) { return llrs_.held(llr); });
    std::fill(rest.out, llrs.end(), T{0});
  } else {
    std::ranges::transform(plan_.sources, llrs.begin(), [&](std::int32_t source) {
      return llrs_.held(llr_from(sent_, source));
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
    const FrameScale scale = fitter_.of_frame(batch, frame);
    read_sent(batch, frame, scale.gain, sent_);
    for (std::size_t variable = 0; variable < plan_.n; ++variable) {
      const std::int32_t source = plan_.sources[variable];
      llrs_.write(llr_from(sent_, source), posteriors[variable], scale.output_gain,
                  batch.soft ? &batch.soft[frame][variable] : nullptr,
                  batch.extrinsic && source >= 0 ? &batch.extrinsic[frame][source] : nullptr);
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
