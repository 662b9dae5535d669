#pragma once

#include <cstdint>

namespace parifold {

/// What became of one frame.
struct Outcome {
  /// Every check holds, and no variable is undecided (has a posterior LLR of zero).
  bool ok = false;
  std::uint32_t iterations = 0;
  /// Checks that fail, or that hold an undecided variable.
  std::uint32_t unsatisfied = 0;
  /// Input values that were NaN, and so counted as unknown.
  std::uint32_t nans = 0;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace parifold
