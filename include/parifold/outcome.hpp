/// \file
/// The result that a decoder reports for each frame.
#pragma once

#include <cstdint>

namespace parifold {

/// The result of decoding one frame. See also docs/reference/outcomes.md.
///
/// C and Python share this layout, so the struct will never gain a field. Any further result would
/// become a buffer in `DecodeOutput`.
struct Outcome {
  /// Whether the frame passed the code's test and has no undecided bit. A bit is undecided if its
  /// posterior LLR is exactly 0.
  ///
  /// - A code with CRCs or an outer code uses those as its test.
  /// - Any other LDPC code uses its checks. For the message of an NR block, only the checks of the
  ///   first four block rows count.
  /// - A turbo code without a CRC passes if the last two half-iterations agree on every bit, and
  ///   the input matches the decoded word better than noise could.
  ///
  /// If the decoder broke a tie by guessing, the frame is not `ok`, although its checks hold.
  /// Nor is a codeword from OSD, unless a CRC confirms it.
  bool ok = false;
  /// The number of iterations that ran.
  std::uint32_t iterations = 0;
  /// The number of CRCs that fail. For an LDPC code without a CRC, this counts the checks that fail
  /// or contain an undecided variable. For a turbo code without a CRC, it counts the bits on which
  /// the last two half-iterations disagree.
  std::uint32_t unsatisfied = 0;
  /// The number of input values that were NaN. The decoder treats those bits as unknown.
  std::uint32_t nans = 0;

  /// Compares all the fields.
  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace parifold
