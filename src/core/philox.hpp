#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/philox.h"

namespace parifold {

using FourWords = std::array<std::uint32_t, 4>;

inline FourWords philox(const FourWords& counter, std::uint64_t key) {
  return std::bit_cast<FourWords>(
      common::philox(counter[0], counter[1], counter[2], counter[3], key));
}

}  // namespace parifold
