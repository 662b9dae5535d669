// The decoder's options, with the defaults of an LDPC code's kind filled in.
#pragma once

#include <cstddef>

#include "parifold/decoder_options.hpp"
#include "plan/ldpc/ldpc_types.hpp"
#include "plan/scale_needs.hpp"

namespace parifold {

class CodeModel;
class LdpcCode;
class StandardLdpc;

// A longer code fits on no chip, and is planned for streaming.
constexpr std::size_t kLongestShortCode = 1 << 17;

// Only Relay-BP has a larger default.
constexpr int kIterationsForLongCodes = 300;

class LdpcMethod {
 public:
  // For any standard's code.
  explicit LdpcMethod(const DecoderOptions& options) : LdpcMethod(options, Defaults::standard) {}
  LdpcMethod(const DecoderOptions& options, const CodeModel& code);

  // `code` is null for a matrix of the user's.
  LdpcRules rules_for(const StandardLdpc* code) const;
  // What the algorithm needs of the scale of its input.
  ScaleNeeds scale_needs(const StandardLdpc* code) const;

 private:
  enum class Defaults : std::uint8_t { standard, users_matrix, long_code, error_model };
  LdpcMethod(const DecoderOptions& options, Defaults kind);
  static Defaults defaults_for(const CodeModel& code);

  LdpcRules rules_;
  bool is_standard_;
  // Whether the scale and the offset, and the iterations, are left to a standard's code.
  bool tuned_;
  bool has_own_iterations_;
};

// Unless the algorithm is named, OSD takes a detector error model's shots that Relay-BP leaves.
DecoderOptions with_default_osd(DecoderOptions options, const CodeModel& code);

// The standard's matrix that an LDPC code or its blocks have; null for a matrix of the user's.
const StandardLdpc* standard_matrix_of(const CodeModel& code);

LdpcRules ldpc_rules_for(const CodeModel& code, const DecoderOptions& options);

}  // namespace parifold
