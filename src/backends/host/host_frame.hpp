#pragma once

#include <span>
#include <vector>

#include "backends/host/host_input.hpp"
#include "plan/batch.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold {

// Moves single frames between a batch in host memory and an array of all n LLRs, of type float or
// int16_t.
template <class T>
class HostFrame {
 public:
  // The array's LLRs are `units_per_nat` times the caller's.
  HostFrame(const LdpcPlan& plan, float units_per_nat);

  // Returns the number of NaNs.
  std::uint32_t load(const Batch& batch, std::size_t frame, std::span<T> llrs);
  // Writes every output that the batch has. It clears `outcome.ok` if a check fails or a variable
  // is undecided.
  void store(const Batch& batch, std::size_t frame, std::span<const T> posteriors, Outcome outcome);

 private:
  struct SentFacts {
    std::uint32_t nans;
    float output_gain;
  };

  // An LLR in the array's units.
  T held(float llr) const;

  // Fills `sent_` with LLRs.
  SentFacts read_sent(const Batch& batch, std::size_t frame);

  const LdpcPlan& plan_;
  float units_per_nat_;
  ScaleFitter fitter_;
  std::vector<float> sent_;
};

}  // namespace parifold
