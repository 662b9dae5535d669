#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/philox.h"

namespace parifold {

using RandomWords = std::array<std::uint32_t, 4>;

inline RandomWords philox(const RandomWords& counter, std::uint64_t key) {
  return std::bit_cast<RandomWords>(
      common::philox(counter[0], counter[1], counter[2], counter[3], key));
}

}  // namespace parifold
