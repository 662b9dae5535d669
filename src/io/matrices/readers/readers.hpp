// A reader for each format in docs/reference/matrix-files.md. Each checks the file against itself.
#pragma once

#include <variant>

#include "codes/error_model.hpp"
#include "codes/graph/quasi_cyclic.hpp"
#include "codes/ldpc_code.hpp"
#include "io/arrays/npy.hpp"
#include "io/matrices/marks.hpp"
#include "io/matrices/options.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

// The content of a matrix file.
struct MatrixFile {
  std::variant<SparseMatrix, QuasiCyclic> matrix;
  Marks marks = {};

  std::shared_ptr<LdpcCode> code(const std::string& name) &&;
};

MatrixFile read_alist(InputFile& file, Orientation orientation);

MatrixFile read_qc(InputFile& file);
MatrixFile read_csc_json(InputFile& file);
// Some files of shifts do not name their z.
MatrixFile read_cscmat(InputFile& file, std::optional<std::uint32_t> z);

MatrixFile read_matrix_market(InputFile& file);
MatrixFile read_libldpc(InputFile& file);
MatrixFile read_dense_text(InputFile& file);
MatrixFile read_pchk(InputFile& file);

std::shared_ptr<ErrorModel> read_dem(InputFile& file);

// These may also hold a table, if the options say so.
MatrixFile read_npy_matrix(InputFile& file, const MatrixOptions& options);
MatrixFile read_npz_matrix(InputFile& file, const MatrixOptions& options);
MatrixFile read_matrix_variable(InputFile& file, const MatrixOptions& options);
// Messages count rows and columns from `first_index`.
MatrixFile matrix_of_array(const NpyHeader& header, InputFile& values, const MatrixOptions& options,
                           int first_index = 0);

}  // namespace parifold
