#pragma once

#include <cstdint>

#include "core/errors.hpp"
#include "parifold/decoder_options.hpp"

namespace parifold {

inline std::uint32_t checked_iterations(int iterations) {
  if (iterations < 1) refuse("iterations must be at least 1, not {}", iterations);
  return static_cast<std::uint32_t>(iterations);
}

inline std::uint32_t iterations_of(const DecoderOptions& options, int by_default) {
  return checked_iterations(options.iterations.value_or(by_default));
}

}  // namespace parifold
