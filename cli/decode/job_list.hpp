#pragma once

#include <vector>

#include "options/arguments.hpp"

namespace parifold::cli {

// The lines of --jobs, each laid over the command's own arguments.
std::vector<DecodeArguments> read_job_list(const DecodeArguments& arguments);

}  // namespace parifold::cli
