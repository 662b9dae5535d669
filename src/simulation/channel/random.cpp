#include "simulation/channel/random.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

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

void FrameRandom::fill_with_bits(std::uint8_t* packed, std::size_t bits) const {
  constexpr std::size_t kBlockBytes = sizeof(RandomWords);
  const std::size_t bytes = packed_bytes(bits);
  for (std::size_t first = 0; first < bytes; first += kBlockBytes) {
    const auto words = block(Use::word, static_cast<std::uint32_t>(first / kBlockBytes));
    std::memcpy(packed + first, words.data(), std::min(kBlockBytes, bytes - first));
  }
  packed[bytes - 1] &= static_cast<std::uint8_t>(0xFF << (8 * bytes - bits));
}

}  // namespace parifold
