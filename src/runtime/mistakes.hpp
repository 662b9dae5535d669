// Finds the usual mistakes in describing a call's input, and names their cure.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "backends/device.hpp"
#include "parifold/decoder.hpp"

namespace parifold {

// What an interface calls its options.
struct OptionNames {
  std::string_view crossover;
  std::string_view probabilities;
  std::string_view positive_is_one;
  std::string_view auto_scale;
};

constexpr OptionNames kLibraryOptions = {"bits with a crossover", "probabilities",
                                         "positive_is_one", "auto_scale"};

// Hard bits and probabilities lie wholly between 0 and 1. As LLRs, they would decode to zeros,
// which pass every check.
class UnitRangeCheck {
 public:
  // `device` is null on a CPU. Other kinds of input, and priors for a syndrome, pass.
  void add(const DecodeInput& input, std::size_t frame_values, Device* device = nullptr);

  bool has_passed() const { return has_passed_; }
  bool seems_mistaken() const { return !has_passed_ && varies_; }

  // Throws if all that has been added looks like that. A frame of one constant value does not.
  void refuse_if_mistaken(const OptionNames& names, std::string_view source = {}) const;

 private:
  bool has_passed_ = false;
  bool varies_ = false;
  bool has_fractions_ = false;
};

// As `Decoder::explain_failures`.
std::string explain_failures(Decoder& decoder, const Code& code, const DecodeInput& input,
                             const OptionNames& names);

// With the wrong sign, an LTE or NR block without a CRC can settle on the inverted message. So its
// first frames are worth explaining even if none has failed.
bool may_pass_inverted(const Code& code);

// Whether so many frames failed that a mistake is worth looking for.
constexpr bool many_failed(std::size_t failed, std::size_t frames) {
  return failed != 0 && 4 * failed >= frames;
}

// The most frames that `explain_failures` tries.
constexpr std::size_t frames_to_explain(std::size_t frame_values) {
  return frame_values > 200'000 ? 1 : frame_values > 10'000 ? 4 : 16;
}

}  // namespace parifold
