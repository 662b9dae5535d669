#pragma once

#include "commands.hpp"

namespace parifold::cli {

// For a stream whose frames must be searched for.
Status decode_synced(const DecodeArguments& arguments, const Code& code);

}  // namespace parifold::cli
