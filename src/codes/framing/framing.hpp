#pragma once

#include <cstdint>
#include <string_view>

namespace parifold {

// How a code's frames lie in the stream that a receiver gets.
struct Framing {
  enum class Standard : std::uint8_t { none, ccsds, dvb_s2, dvb_t2 };

  Standard standard = Standard::none;
  // CCSDS: the marker before each frame, in hexadecimal.
  std::string_view marker = {};
  // CCSDS: whether one marker may start several codewords, as in a telecommand unit (CLTU).
  bool has_cltus = false;
  // DVB-S2: the value that a PLFRAME's header signals, and the number of the scrambling sequence.
  std::uint32_t pls = 0;
  std::uint32_t gold = 0;
  // DVB-S2: whether each frame's header gives its mode, so that the code itself has none.
  bool has_any_mode = false;

  bool has_bbframes() const { return standard >= Standard::dvb_s2; }
};

}  // namespace parifold
