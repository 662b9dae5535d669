#pragma once

#include <limits>
#include <span>
#include <vector>

#include "backends/cpu/sparse/fixed_point.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold::cpu {

// In 16 bits, enough messages outweigh even an infinite input. This puts such variables back after
// each iteration, so that a known bit stays known. Floats have the range, and need none of it.
template <class T>
class KnownBits {
 public:
  explicit KnownBits(const LdpcPlan& plan) {
    if constexpr (std::is_integral_v<T>) {
      std::vector<std::uint32_t> degrees(plan.n);
      for (const std::uint32_t variable : std::span(plan.checks.links).first(plan.edges)) {
        if (++degrees[variable] == kCertain / kLargestMessage) at_risk_.push_back({variable});
      }
    }
  }

  // Takes note of the frame that enters `lane`.
  void load(std::size_t lane, std::span<const T> llrs) {
    const std::uint32_t bit = 1U << lane;
    lanes_ &= ~bit;
    for (KnownVariable& variable : at_risk_) {
      const T llr = llrs[variable.index];
      variable.zeros = (variable.zeros & ~bit) | (llr == kCertain ? bit : 0);
      variable.ones = (variable.ones & ~bit) | (llr == -kCertain ? bit : 0);
      lanes_ |= (variable.zeros | variable.ones) & bit;
    }
  }

  void restore(T* posteriors, std::size_t width) const {
    if (lanes_ == 0) return;
    for (const KnownVariable& variable : at_risk_) {
      T* const row = posteriors + variable.index * width;
      for (std::size_t lane = 0; lane < width; ++lane) {
        if ((variable.zeros >> lane & 1) != 0) row[lane] = kCertain;
        if ((variable.ones >> lane & 1) != 0) row[lane] = -kCertain;
      }
    }
  }

 private:
  static constexpr T kCertain = std::numeric_limits<T>::max();

  struct KnownVariable {
    std::uint32_t index;
    // The lanes in which the variable is known to be 0, and known to be 1.
    std::uint32_t zeros = 0;
    std::uint32_t ones = 0;
  };

  std::vector<KnownVariable> at_risk_;
  // The lanes that have any known variable.
  std::uint32_t lanes_ = 0;
};

}  // namespace parifold::cpu
