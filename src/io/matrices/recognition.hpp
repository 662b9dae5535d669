#pragma once

#include "io/matrices/readers/readers.hpp"

namespace parifold {

// Takes the reader that the content calls for. The extension decides only
// where the content could be either of two formats, or is none.
MatrixFile read_matrix_file(InputFile& file, MatrixOptions options);

// Unpacks a gzipped file, and says whether `read_dem` is the reader for it instead.
bool holds_an_error_model(InputFile& file);

}  // namespace parifold
