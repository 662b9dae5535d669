// The level at which a kernel of few bits must keep a block's values apart.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/portable.hpp"

namespace parifold {

// A magnitude to a quarter of an octave. It is 0 for one that is too small to matter.
PARIFOLD_PORTABLE inline std::int16_t level_of(float llr) {
  constexpr std::int32_t kLeast = 32;
  const std::int32_t level = (std::bit_cast<std::int32_t>(llr) & 0x7FFFFFFF) >> 21;
  return static_cast<std::int16_t>(level < kLeast ? 0 : level);
}

// The magnitude of the value that has `rank`, from 1 for the strongest. `count_from` is as below.
template <class CountFrom>
PARIFOLD_PORTABLE float magnitude_at(std::uint32_t rank, CountFrom count_from) {
  std::int32_t level = 0;
  for (std::int32_t step = 512; step != 0; step /= 2) {
    if (count_from(level + step) >= rank) level += step;
  }
  return std::bit_cast<float>(level << 21);
}

// No block decodes from fewer values than it has bits, so the magnitude of the weakest among a few
// more than that many is one that matters: much stronger values are as good as known, and much
// weaker ones add little. A mean would be ruled by a strong minority.
//
// `count_from(level)` says how many of the `samples` reach that level. Of the block's `variables`,
// `needed` are unknown bits or fixed at zero. `Count` must hold `samples * needed`.
template <class Count, class CountFrom>
PARIFOLD_PORTABLE float decisive_magnitude(Count samples, Count needed, std::size_t variables,
                                           float certain, CountFrom count_from) {
  const std::uint32_t known = count_from(1);
  if (known == 0) return 1;
  const auto share = static_cast<std::uint32_t>(samples * needed / variables);
  std::uint32_t rank = std::min(share + share / 5, known - known / 10);
  // Values that are certain need no range, however many there are.
  const std::uint32_t sure = count_from(level_of(certain));
  rank = std::max(rank, sure + (known - sure + 3) / 4);
  return magnitude_at(rank, count_from);
}

}  // namespace parifold
