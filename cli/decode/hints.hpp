#pragma once

#include "parifold/decoder.hpp"

namespace parifold::cli {

// For when many frames have failed. Tries the usual mistakes on a few, and names one that
// explains it. Returns whether it found one.
bool hint_at_mistakes(Decoder& decoder, const Code& code, const DecodeInput& samples);

}  // namespace parifold::cli
