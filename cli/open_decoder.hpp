#pragma once

#include "parifold/decoder.hpp"

namespace parifold::cli {

// A decoder, with a note if "auto" had to pass over a faster device.
Decoder open_decoder(const Code& code, const DecoderOptions& options);

}  // namespace parifold::cli
