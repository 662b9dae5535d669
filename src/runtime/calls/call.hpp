#pragma once

#include "backends/device.hpp"
#include "codes/code_model.hpp"
#include "parifold/decoder.hpp"
#include "plan/batch.hpp"
#include "plan/scale_needs.hpp"
#include "runtime/calls/checked_job.hpp"

namespace parifold {

inline Selection resolved(Selection selection, const CodeModel& code, bool has_syndromes) {
  if (selection != Selection::automatic) return selection;
  if (!has_syndromes) return Selection::message;
  return code.as_error_model() != nullptr ? Selection::observables : Selection::codeword;
}

inline bool has_hard_bits(const DecodeInput& input) {
  return !input.bits.empty() || input.unpacked_bits.size() != 0;
}
inline bool has_syndromes(const DecodeInput& input) {
  return !input.syndromes.empty() || input.unpacked_syndromes.size() != 0;
}

// Whether the input is nothing but syndromes, for which the code has priors.
bool uses_priors(const CodeModel& code, const DecodeInput& input);

// The variables that `selection`, which is not automatic, names. Observables have only a count.
BitSelection select_bits(const CodeModel& code, Selection selection);

// How many a frame of input has.
std::size_t input_values(const CodeModel& code, bool input_all);

// Those that a frame of this input has, where each symbol counts as two.
std::size_t input_values(const CodeModel& code, const DecodeInput& input, bool input_all);

// The real soft values of whichever kind the input has.
SoftValues soft_values_of(const DecodeInput& input);

// Of its values or, if those are a single frame, of its syndromes.
std::size_t frames_of(const CodeModel& code, const DecodeInput& input, bool input_all);

// Some frames of `count` values each.
SoftValues part_of(const SoftValues& values, std::size_t count, std::size_t first,
                   std::size_t frames);
// Some of the input's `frames`.
DecodeInput part_of(const DecodeInput& input, std::size_t frame_values, std::size_t frames,
                    std::size_t first, std::size_t count);

// Each refuses a value that is out of range, by its `name`.
void check_crossover(double crossover, std::string_view name = "the crossover probability");
void check_sigma(double sigma, std::string_view name = "sigma");
void check_variance(double variance, std::string_view name = "the noise");

// Turns calls into checked jobs. This is the one place where a call is validated.
class CallChecker {
 public:
  // `strongest` is as in common::Scaling. A null `device` stands for the CPU.
  CallChecker(ScaleNeeds needs, float strongest, const DecoderOptions& options, Device* device)
      : needs_(needs),
        strongest_(strongest),
        input_all_(options.input_all),
        has_osd_(options.osd),
        device_(device) {}

  // The job has no layout and no HARQ buffer yet.
  CheckedJob check(const Job& job, const CallOptions& call) const;

 private:
  void check_values(const CodeModel& code, const DecodeInput& input, CheckedJob& job) const;
  void check_symbols(const CodeModel& code, const DecodeInput& input, CheckedJob& job) const;
  void check_syndromes(const CodeModel& code, const DecodeInput& input, CheckedJob& job) const;
  void check_output(const CodeModel& code, const Job& given, CheckedJob& job) const;
  void check_noise(const DecodeInput& input, Batch& batch) const;
  common::FitSizes sizes_of(const CodeModel& code) const;
  std::uint32_t scale_mode(const DecodeInput& input, bool are_integers) const;

  ScaleNeeds needs_;
  float strongest_;
  bool input_all_;
  bool has_osd_;
  Device* device_;
};

}  // namespace parifold
