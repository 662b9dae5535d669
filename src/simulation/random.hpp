#pragma once

#include <array>
#include <cstdint>

#include "parifold/simulation.hpp"

namespace parifold {

// Random words that are a function of the seed, the channel, the frame and their position alone.
class FrameRandom {
 public:
  enum class Use : std::uint8_t { word, noise };
  using Block = std::array<std::uint32_t, 4>;

  FrameRandom(std::uint64_t seed, const Channel& channel, std::uint64_t frame);

  Block block(Use use, std::size_t index) const;

 private:
  std::array<std::uint32_t, 2> key_;
  std::uint64_t frame_;
};

}  // namespace parifold
