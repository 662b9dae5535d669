#pragma once

#include "decode/sink.hpp"
#include "decode/source.hpp"

namespace parifold::cli {

// Reads, decodes and writes at the same time, in bounded memory. Whenever the decoder is idle, it
// gets the frames that have come, however few they are.
void decode_stream(DecodeSource& source, Decoder& decoder, DecodeSink& sink, DecodeReport& report);

}  // namespace parifold::cli
