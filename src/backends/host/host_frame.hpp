#pragma once

#include <span>
#include <vector>

#include "backends/host/host_input.hpp"
#include "backends/host/integer_llrs.hpp"
#include "plan/batch.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold {

// Fills `sent` with a frame's bounded LLRs. Returns how many values were NaN.
inline std::uint32_t read_sent(const Batch& batch, std::size_t frame, float gain,
                               std::span<float> sent) {
  read_values(batch.format, batch.input[frame], 0, sent);
  return apply_gain(gain, sent);
}

// The LLR of a variable, from its entry in LdpcPlan::sources.
inline float llr_from(std::span<const float> sent, std::int32_t source) {
  return source < 0 ? llr_without_input(source) : sent[static_cast<std::size_t>(source)];
}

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
  const LdpcPlan& plan_;
  HeldLlrs<T> llrs_;
  ScaleFitter fitter_;
  std::vector<float> sent_;
};

}  // namespace parifold
