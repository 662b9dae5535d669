// What a decoder of jobs does beforehand, so that a radio's loop allocates nothing.
#pragma once

#include "codes/code_kind.hpp"
#include "parifold/decoder.hpp"
#include "plan/round.hpp"

namespace parifold {

// What frames with so many message bits in all can come to.
CallLimits limits_for(CodeKind kind, std::size_t frames, std::size_t message_bits,
                      std::size_t sent_bits);

// The first submitted call starts threads, and a GPU's driver prepares each kernel and queue when
// it is first used. This makes such calls on each of the decoder's `cards`.
void warm_up(Decoder& decoder, Family family, std::size_t cards);

}  // namespace parifold
