#pragma once

#include <cstdint>

namespace parifold {

/// What became of one frame.
struct Outcome {
  /// Every check holds, and no variable is undecided (has a posterior LLR of zero). For a turbo
  /// code, every CRC holds or, if there is none, the last two half-iterations agree on every bit.
  bool ok = false;
  std::uint32_t iterations = 0;
  /// Checks that fail, or that hold an undecided variable. For a turbo code, CRCs that fail or, if
  /// there is none, bits that are not agreed on.
  std::uint32_t unsatisfied = 0;
  /// Input values that were NaN, and so counted as unknown.
  std::uint32_t nans = 0;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace parifold
