#pragma once

#include "codes/code_model.hpp"
#include "runtime/encoding/xor_program.hpp"

namespace parifold {

// Random bits are made valid first: a message gets its CRC, and a word's shortened bits are
// cleared.
enum class ProgramInput : std::uint8_t { as_given, random };

// Makes a word of a code from the program's inputs.
struct WordProgram {
  std::size_t input_bits;
  XorProgram sums;
  // Where the n variables end up, the bits that are sent, and the syndrome if there is one. A
  // zero follows the variables, for the padding.
  Slices variables = {};
  Slices sent = {};
  Slices syndrome = {};
  // What was encoded, before any scrambling.
  Slices message = {};
};

// As `CodeModel::encode`. Only a standard's code takes random bits.
WordProgram program_for_codewords(const CodeModel& code, ProgramInput input);

// As `LdpcCode::find_syndrome`.
WordProgram program_for_syndromes(const LdpcCode& code, ProgramInput input);
// The same from the sent bits, of a code that has no punctured variables.
WordProgram program_for_syndromes_of_sent(const LdpcCode& code);

}  // namespace parifold
