#include "codes/error_model.hpp"

#include <cmath>

#include "core/bits.hpp"
#include "parifold/bits.hpp"

namespace parifold {

void require_model_sizes(std::string_view name, std::size_t faults, std::size_t observables) {
  constexpr std::size_t kMostFlipBytes = std::size_t{1} << 28;
  if (observables > kMostDegree || faults * packed_bytes(observables) > kMostFlipBytes)
    refuse("{}: {} observables are too many for a model of {} faults", name, observables, faults);
}

ErrorModel::ErrorModel(std::string name, SparseMatrix detectors, std::vector<double> priors,
                       SparseMatrix observables)
    : LdpcCode(std::move(name), std::move(detectors), std::span<const std::uint32_t>()),
      priors_(std::move(priors)),
      observables_(std::move(observables)) {
  const std::size_t faults = matrix().columns();
  if (priors_.size() != faults)
    refuse("{}: there are {} priors, but {} variables", this->name(), priors_.size(), faults);
  require_model_sizes(this->name(), faults, observables_.rows());
  for (const double prior : priors_) {
    in_range("a prior", prior, 0.0, 1.0);
    // Faults with a chance of a half can form a cycle, which would leave them undecided for ever.
    constexpr double kLeastLlr = 1.0 / 64;
    const double llr = std::log1p(-prior) - std::log(prior);
    llrs_.push_back(static_cast<float>(std::abs(llr) < kLeastLlr ? kLeastLlr : llr));
  }
  const std::size_t bytes = packed_bytes(observables_.rows());
  flips_.resize(faults * bytes);
  for (std::size_t observable = 0; observable < observables_.rows(); ++observable) {
    for (const std::uint32_t fault : observables_.row(observable))
      set_bit(&flips_[fault * bytes], observable, true);
  }
}

}  // namespace parifold
