#pragma once

#include "parifold/decoder.hpp"

namespace parifold::python {

// Python's lock gives it to one thread at a time.
struct PacedDecoder {
  Decoder decoder;
  // A long call goes in parts of this many frames, so that Ctrl-C is heard between them.
  std::size_t part_frames = 0;
  bool has_used_a_stream = false;
  bool has_tried_the_other_sign = false;
  // Calls in which many frames failed, and the one after which the cause is next looked for.
  std::uint64_t failed_calls = 0;
  std::uint64_t next_search = 1;
};

}  // namespace parifold::python
