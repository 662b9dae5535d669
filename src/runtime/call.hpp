#pragma once

#include "codes/code_model.hpp"
#include "parifold/decoder.hpp"
#include "plan/batch.hpp"

namespace parifold {

// The variables that `selection`, which is not automatic, names.
BitSelection select_bits(const CodeModel& code, Selection selection);

// Turns calls into batches. This is the one place where a call is validated.
class CallChecker {
 public:
  explicit CallChecker(const CodeModel& code) : code_(code) {}

  Batch check(const DecodeInput& input, const DecodeOutput& output);

 private:
  void check_soft_input(const DecodeInput& input, Batch& batch);
  float typical_magnitude(const std::optional<double>& sigma);

  const CodeModel& code_;
  // The last answer of `typical_magnitude`, which takes long to work out.
  std::optional<double> known_sigma_;
  std::optional<float> known_magnitude_;
};

}  // namespace parifold
