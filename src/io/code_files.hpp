#pragma once

#include "codes/ldpc_code.hpp"
#include "io/output_file.hpp"

namespace parifold {

enum class MatrixFormat : std::uint8_t { alist, qc };

// By the extension. It throws for one that cannot be written.
MatrixFormat format_to_save(const std::string& path);

// It also commits the file.
void save_matrix(const LdpcCode& code, MatrixFormat format, OutputFile& file);

}  // namespace parifold
