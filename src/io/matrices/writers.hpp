#pragma once

#include "codes/ldpc_code.hpp"
#include "io/stream/transaction.hpp"

namespace parifold {

enum class MatrixFormat : std::uint8_t { alist, qc, matrix_market, npz };

// Chooses the format by the extension, and refuses an extension that cannot be written.
MatrixFormat format_to_save(const std::string& path);

// The names of the arrays in SciPy's sparse files, and of our marks.
const std::set<std::string>& arrays_of_a_sparse_matrix();

// It may replace an .npz file that holds only a matrix.
OutputFile& open_matrix_file(Transaction& files, const std::string& path, const Readers& readers);

// What it writes reads back as the same code. It throws if the format cannot hold that.
void write_matrix(const LdpcCode& code, MatrixFormat format, OutputFile& file);

}  // namespace parifold
