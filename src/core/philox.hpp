#pragma once

#include <Random123/philox.h>

#include <array>
#include <cstdint>

namespace parifold {

using FourWords = std::array<std::uint32_t, 4>;

// Philox4x32-10: random words that follow from a counter and a key, alike on every machine.
inline FourWords philox(const FourWords& counter, std::uint64_t key) {
  const auto words = r123::Philox4x32()(
      {{counter[0], counter[1], counter[2], counter[3]}},
      {{static_cast<std::uint32_t>(key), static_cast<std::uint32_t>(key >> 32)}});
  return {words[0], words[1], words[2], words[3]};
}

}  // namespace parifold
