// Encodes a transport block's segments into the host's order of bits.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "parifold/encoder.hpp"
#include "slot.h"

namespace parifold::oai {

// It serves one thread at a time, and encodes in that thread.
class SlotEncoder {
 public:
  // Throws InputError for an invalid block.
  void encode(const OaiSentBlock& block);

 private:
  const Encoder& encoder_of(const std::string& name);

  std::unordered_map<std::string, Encoder> encoders_;
  std::vector<std::uint8_t> messages_;
  std::vector<std::uint8_t> sent_;
};

}  // namespace parifold::oai
