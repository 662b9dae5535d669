#pragma once

#include <memory>

#include "codes/ldpc_code.hpp"
#include "io/input_file.hpp"

namespace parifold {

// AFF3CT's form of a quasi-cyclic matrix, which docs/files.md describes.
std::shared_ptr<LdpcCode> read_qc(InputFile& file);

}  // namespace parifold
