// What the decoders of frames and of streams share.
#pragma once

#include <string>
#include <vector>

#include "c_api/boundary.hpp"

struct parifold_decoder {  // NOLINT(readability-identifier-naming)
  parifold::Decoder decoder;
  // Kept, so that a steady stream of calls allocates nothing.
  std::vector<parifold::Job> jobs = {};
  std::string explanation = {};
};

namespace parifold::c_api {

// A piece of a stream, of `count` values, symbols or bits.
DecodeInput piece_from(const parifold_input* theirs, std::size_t count);

}  // namespace parifold::c_api
