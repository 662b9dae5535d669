#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "core/bits.hpp"

namespace parifold {

// Packed bits that begin with `start`, a text of d zeros and ones. From there on, bit n + d is the
// sum of the bits n + tap.
inline std::vector<std::uint8_t> lfsr_sequence(std::string_view start,
                                               std::initializer_list<std::size_t> taps,
                                               std::size_t count) {
  std::vector<std::uint8_t> bits(ceil_div(count, 8));
  for (std::size_t n = 0; n < count; ++n) {
    bool bit = n < start.size() && start[n] == '1';
    for (const std::size_t tap : taps)
      bit ^= n >= start.size() && get_bit(bits.data(), n - start.size() + tap);
    set_bit(bits.data(), n, bit);
  }
  return bits;
}

}  // namespace parifold
