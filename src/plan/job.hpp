// A call of code blocks, of any family.
#pragma once

#include "codes/frame_layout.hpp"
#include "plan/batch.hpp"
#include "plan/harq_state.hpp"

namespace parifold {

// Some frames of one code. A call may have many jobs, each with a code of its own.
struct BlockJob {
  const FrameLayout* layout;
  Batch batch;
  HarqState* harq = nullptr;
};

// The variables that a block's scale is fitted to start at `first`. Its fillers count as unsent.
struct FittedVariables {
  std::uint32_t first;
  common::FitSizes sizes;
};

inline FittedVariables fitted_variables(const CodeBlock& block) {
  const std::uint32_t first = block.order_is_a_run ? block.order->front() : 0;
  const std::uint32_t end = block.order_is_a_run ? block.order->back() + 1U : block.variables;
  return {first,
          {end - first, block.k - block.fillers, block.ldpc != nullptr ? block.k - first : 0}};
}

// The most that a call is expected to hold, over all its jobs.
struct CallLimits {
  std::size_t frames = 0;
  std::size_t blocks = 0;
  std::size_t message_bits = 0;
  std::size_t sent_bits = 0;
};

// What the test after an iteration finds of a block.
struct Verdict {
  std::uint32_t unsatisfied = 0;
  // Whether more iterations are of no use.
  bool settled = false;

  // Undecided bits read as zeros, and zeros pass any CRC.
  PARIFOLD_PORTABLE static Verdict by_crc(std::uint32_t remainder, bool any_undecided) {
    const bool holds = remainder == 0 && !any_undecided;
    return {holds ? 0U : 1U, holds};
  }

  PARIFOLD_PORTABLE static Verdict by_checks(std::uint32_t unsatisfied) {
    return {unsatisfied, unsatisfied == 0};
  }

  // From the decisions that each turbo constituent decoder changed or left open.
  PARIFOLD_PORTABLE static Verdict by_changes(std::uint32_t first, std::uint32_t second) {
    return {second, first == 0 && second == 0};
  }

  PARIFOLD_PORTABLE Outcome outcome(std::uint32_t iterations) const {
    return {.ok = unsatisfied == 0, .iterations = iterations, .unsatisfied = unsatisfied};
  }
};

}  // namespace parifold
