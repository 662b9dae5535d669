// Estimates of a frame's error rate, from how many of its checks are odd.
#pragma once

#include <optional>
#include <vector>

#include "reconcile/key_code.hpp"

namespace parifold::reconcile {

struct RateEstimate {
  double value = 0;
  // The standard deviation, as a share of the value.
  double spread = 0;

  // A caller's figure, which may be rough.
  static RateEstimate given(double qber);
};

using RateEstimates = std::vector<std::optional<RateEstimate>>;

// For frames of about equal length, taken together. It is empty if any of theirs is.
std::optional<RateEstimate> mean_of(const RateEstimates& estimates);

// One probe of some frames, in the order of the key.
struct ProbeResults {
  std::uint32_t degree;
  // In each frame.
  std::size_t checks;
  std::vector<std::size_t> odd_checks;
};

// A frame's estimate draws on all frames if they agree, and otherwise on its neighbours. It is
// empty if the error rate is too high for checks of this degree to measure.
RateEstimates estimates_from_probe(const ProbeResults& results, std::optional<double> given);

// `before` counts where the syndrome says little.
double estimate_from_syndrome(const KeyCode& code, std::size_t odd_checks, RateEstimate before);

}  // namespace parifold::reconcile
