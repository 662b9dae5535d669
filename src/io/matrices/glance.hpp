#pragma once

#include "io/matrices/options.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

// Of UTF-8 text that has only numbers to go by, from its start, which stays unread. It is automatic
// for a table that must be seen whole.
Format likeliest_format(InputFile& file, const std::string& extension, bool has_z);

}  // namespace parifold
