// The parts of an LDPC plan that kernels take by value.
#pragma once

#include <cstdint>

#include "plan/input_format.hpp"
#include "plan/ldpc/adaptive_rule.h"
#include "plan/ldpc/node_group.h"

namespace parifold {

// The fast kernels keep LLRs in units of log2, which is what the hardware's exp and log take.
constexpr float kLn2 = 0.69314718F;
constexpr float kLog2E = 1.44269504F;

// No check's message is larger. It is far from CERTAIN_LLR, so that a known bit stays known.
constexpr float kMessageLimitLog2 = 256;

// Entries of LdpcPlan::sources for variables that have no input. Both are below 0.
constexpr std::int32_t kNotSent = -1;
constexpr std::int32_t kShortened = -2;

PARIFOLD_PORTABLE constexpr float llr_without_input(std::int32_t source) {
  return source == kShortened ? CERTAIN_LLR : 0;
}

constexpr std::uint32_t kGroupSize = 32;

using common::NodeGroup;

// A run of check groups that may be updated at the same time.
struct Layer {
  std::uint32_t first_group;
  std::uint32_t groups;
  std::uint32_t largest_degree;
};

// How a check combines the messages of its other edges.
enum class CheckRule : std::uint8_t { sum_product, min_sum, adaptive_min_sum };

struct LdpcRules {
  CheckRule check_rule = CheckRule::sum_product;
  bool flooding = false;
  bool early_stop = true;
  // These share a byte. CUDA's kernels load what follows in aligned vectors, and slow down if not.
  bool breaks_ties : 1 = false;
  // Relay-BP, whose check rule is min-sum.
  bool relays : 1 = false;
  std::uint32_t iterations = 0;
  float scale = 1;
  // In natural units.
  float offset = 0;
  // Adaptive min-sum's `adaptive_start`.
  float start = 1;

  // With a call's own limit, unless that is 0.
  PARIFOLD_PORTABLE LdpcRules limited_to(std::uint32_t most) const {
    LdpcRules rules = *this;
    if (most != 0) rules.iterations = most;
    return rules;
  }
};

}  // namespace parifold
