#pragma once

#include <cstdint>

#include "backends/gpu/frames/channel_math.h"
#include "core/philox.hpp"
#include "parifold/simulation.hpp"

namespace parifold {

// Random words that are a function of the seed, the channel, the frame and their position alone.
class FrameRandom {
 public:
  enum class Use : std::uint8_t { word = FOR_THE_WORD, noise = FOR_NOISE, fading = FOR_FADING };

  FrameRandom(std::uint64_t seed, const Channel& channel, std::uint64_t frame);

  RandomWords block(Use use, std::uint32_t index) const {
    return philox(counter(use, index), key_);
  }

  RandomWords counter(Use use, std::uint32_t index) const {
    return {index, static_cast<std::uint32_t>(use), static_cast<std::uint32_t>(frame_),
            static_cast<std::uint32_t>(frame_ >> 32)};
  }
  // The frame's word or message, packed.
  void fill_with_bits(std::uint8_t* packed, std::size_t bits) const;
  std::uint64_t key() const { return key_; }

 private:
  std::uint64_t key_;
  std::uint64_t frame_;
};

}  // namespace parifold
