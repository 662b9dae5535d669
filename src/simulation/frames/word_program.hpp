#pragma once

#include "codes/code_model.hpp"
#include "simulation/frames/xor_program.hpp"

namespace parifold {

// Makes a word of a code from random bits, which are the program's inputs.
struct WordProgram {
  std::size_t random_bits;
  XorProgram sums;
  // Where the n variables end up, the bits that are sent, and the syndrome if there is one.
  Slices variables = {};
  Slices sent = {};
  Slices syndrome = {};
};

// `CodeModel::complete_message` and `encode`, for a standard's code.
WordProgram program_for_codewords(const CodeModel& code);

// `LdpcCode::clear_shortened` and `find_syndrome`.
WordProgram program_for_syndromes(const LdpcCode& code);

}  // namespace parifold
