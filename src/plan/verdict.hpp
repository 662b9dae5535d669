#pragma once

#include <cstdint>

#include "core/portable.hpp"
#include "parifold/outcome.hpp"

namespace parifold {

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

  // From the posteriors below each magnitude of plan/turbo/ccsds_windows.h.
  static Verdict by_doubts(std::uint32_t undecided, std::uint32_t unsure) {
    return {undecided, unsure == 0};
  }

  PARIFOLD_PORTABLE Outcome outcome(std::uint32_t iterations) const {
    return {.ok = unsatisfied == 0, .iterations = iterations, .unsatisfied = unsatisfied};
  }
};

}  // namespace parifold
