#pragma once

#include <memory>

#include "codes/ldpc_code.hpp"
#include "io/input_file.hpp"

namespace parifold {

// LDPC4QKD's .qccsc.json and .bincsc.json: a matrix of shifts or of ones, column by column.
std::shared_ptr<LdpcCode> read_csc_json(InputFile& file);

}  // namespace parifold
