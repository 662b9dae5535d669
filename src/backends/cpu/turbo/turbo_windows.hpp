#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "codes/frame_layout.hpp"

namespace parifold::cpu {

constexpr std::size_t kMostWindows = 16;

// With these limits, and metrics brought back to zero every 4 steps, no sum leaves 16 bits.
constexpr std::int16_t kLargestChannelValue = 255;
constexpr std::int16_t kLargestInput = 1279;
constexpr std::int16_t kImpossibleState = -6000;
constexpr std::size_t kStepsBetweenNormalising = 4;

// What a block's LLRs are multiplied by.
float steps_for_an_llr(const CodeBlock& block, std::span<const float> llrs, bool log_map);

// A block cut into equal windows, one for each lane: step i is in row i % rows of lane i / rows.
// Lanes that are left over take the same windows of further blocks. The interleaver is free of
// contention, so it moves whole rows and shuffles their lanes.
struct TurboWindows {
  static std::size_t count_for(std::size_t k, std::size_t lanes);

  TurboWindows(const CodeBlock& block, std::size_t lanes);

  // For each lane, the two bytes of a row to take. A byte in the upper 128 bits has its top bit
  // set.
  struct alignas(2 * kMostWindows) LaneShuffle {
    std::array<std::uint8_t, 2 * kMostWindows> bytes;

    auto operator<=>(const LaneShuffle&) const = default;
  };

  struct RowSource {
    std::uint16_t row;
    std::uint16_t shuffle;
  };

  std::size_t count;
  std::size_t rows;
  // The rows that a window's neighbour runs through before it hands over its metrics.
  std::size_t warm_up;
  // Where each row of the first and of the second decoder is in the other's order.
  std::array<std::vector<RowSource>, 2> sources;
  // The distinct shuffles, which are far fewer than the rows.
  std::vector<LaneShuffle> shuffles;
};

}  // namespace parifold::cpu
