#pragma once

#include "commands.hpp"

namespace parifold::cli {

// `decode` with --jobs or --harq: every frame is read, and all are decoded in one call.
Status decode_in_one_call(const DecodeArguments& arguments);

}  // namespace parifold::cli
