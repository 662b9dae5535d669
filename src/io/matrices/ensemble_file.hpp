#pragma once

#include "codes/construct/ensemble.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

// The text form of docs/long-codes.md. An ensemble that does not balance is refused.
Ensemble read_ensemble(InputFile& file);

}  // namespace parifold
