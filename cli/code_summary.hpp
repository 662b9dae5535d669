#pragma once

#include "console.hpp"
#include "parifold/code.hpp"

namespace parifold::cli {

// A code's size and degrees, for JSON and for people.
Fields code_fields(const Code& code);
void print_code(const Code& code);

}  // namespace parifold::cli
