#pragma once

#include <memory>

#include "codes/ldpc_code.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"

namespace parifold {

// AFF3CT's form of a quasi-cyclic matrix, which docs/files.md describes.
std::shared_ptr<LdpcCode> read_qc(InputFile& file);

// Throws unless each block is zero or one circulant, and is sent whole or not at all.
void write_qc(const LdpcCode& code, OutputFile& file);

}  // namespace parifold
