#pragma once

#include <span>
#include <vector>

#include "plan/batch.hpp"
#include "plan/ldpc_plan.hpp"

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
  // Writes every output that the batch has. Works out `outcome.ok` itself.
  void store(const Batch& batch, std::size_t frame, std::span<const T> posteriors, Outcome outcome);

 private:
  struct Reading {
    std::uint32_t nans;
    // For this frame.
    float units_per_nat;
  };

  // Fills `sent_`.
  Reading read_sent(const Batch& batch, std::size_t frame);

  const LdpcPlan& plan_;
  float units_per_nat_;
  std::vector<float> sent_;
};

}  // namespace parifold
