#pragma once

#include <memory>

#include "codes/ldpc_code.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "parifold/code.hpp"

namespace parifold {

// Reads every dialect that docs/files.md lists, and checks the file against itself.
std::shared_ptr<LdpcCode> read_alist(InputFile& file, Orientation orientation);

// Writes standard order, zero-padded.
void write_alist(const LdpcCode& code, OutputFile& file);

}  // namespace parifold
