#pragma once

#include <cstdint>

namespace parifold {

/// What became of one frame. It never grows, as C and Python share its layout: a further result
/// would be a buffer in `DecodeOutput`.
struct Outcome {
  /// No bit is undecided (has a posterior LLR of zero), and the code's test is passed. That is its
  /// CRCs or outer code if it has any, and otherwise its checks: for the message of an NR block,
  /// those of the first four block rows. A turbo code without a CRC passes if the last two
  /// half-iterations agree on every bit, and the input fits that word better than noise could. A
  /// frame whose tie was broken by a guess is not ok, although its checks hold.
  bool ok = false;
  std::uint32_t iterations = 0;
  /// CRCs that fail. Without any, checks that fail or hold an undecided variable, or a turbo code's
  /// bits that are not agreed on.
  std::uint32_t unsatisfied = 0;
  /// Input values that were NaN, and so counted as unknown.
  std::uint32_t nans = 0;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace parifold
