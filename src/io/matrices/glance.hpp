#pragma once

#include "io/matrices/options.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

// Guesses the format of UTF-8 text that holds only numbers from its start, which stays unread.
// Returns automatic for a table that must be read whole to tell.
Format likeliest_format(InputFile& file, const std::string& extension, bool has_z);

}  // namespace parifold
