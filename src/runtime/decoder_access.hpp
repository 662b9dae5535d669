// What the library reaches of a `Decoder`, and its users do not.
#pragma once

#include "parifold/decoder.hpp"

namespace parifold {

struct DecoderAccess {
  // Null on a CPU.
  static Accelerator* accelerator(const Decoder& decoder);
  // The kernel that a call of so many frames uses.
  static std::string kernel_for(const Decoder& decoder, std::size_t frames);
};

}  // namespace parifold
