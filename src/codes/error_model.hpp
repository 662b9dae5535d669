#pragma once

#include "codes/ldpc_code.hpp"

namespace parifold {

// A detector error model. Its variables are faults, and its checks are detectors.
class ErrorModel : public LdpcCode {
 public:
  // `priors` are the faults' probabilities. A row of `observables` has the faults that flip one.
  ErrorModel(std::string name, SparseMatrix detectors, std::vector<double> priors,
             SparseMatrix observables);

  const ErrorModel* as_error_model() const override { return this; }

  std::span<const double> priors() const { return priors_; }
  // The priors as a frame of input.
  std::span<const float> llrs() const { return llrs_; }
  const SparseMatrix& observables() const { return observables_; }
  // For each fault, the observables that it flips, as packed bits.
  std::span<const std::uint8_t> flips() const { return flips_; }

 private:
  std::vector<double> priors_;
  std::vector<float> llrs_;
  SparseMatrix observables_;
  std::vector<std::uint8_t> flips_;
};

// Refuses sizes that no model may have. The message starts with `name`.
void require_model_sizes(std::string_view name, std::size_t faults, std::size_t observables);

}  // namespace parifold
