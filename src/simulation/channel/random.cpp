#include "simulation/channel/random.hpp"

#include <bit>

namespace parifold {
namespace {

std::uint64_t key_of(std::uint64_t seed, const Channel& channel) {
  // As a float, a point of a sweep is the same number as when it is typed out. Adding 0 turns -0
  // into it.
  const auto value = std::bit_cast<std::uint32_t>(static_cast<float>(channel.value) + 0.0F);
  const RandomWords words = philox(
      {value, static_cast<std::uint32_t>(channel.noise),
       static_cast<std::uint32_t>(channel.modulation), static_cast<std::uint32_t>(channel.fading)},
      seed);
  return std::uint64_t{words[1]} << 32 | words[0];
}

}  // namespace

FrameRandom::FrameRandom(std::uint64_t seed, const Channel& channel, std::uint64_t frame)
    : key_(key_of(seed, channel)), frame_(frame) {}

}  // namespace parifold
