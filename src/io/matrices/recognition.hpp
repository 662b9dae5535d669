#pragma once

#include "io/matrices/readers/readers.hpp"

namespace parifold {

// Takes the reader that the content calls for, also through gzip. The extension decides only
// where the content could be either of two formats, or is none.
MatrixFile read_matrix_file(InputFile& file, MatrixOptions options);

}  // namespace parifold
