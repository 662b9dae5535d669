#include "simulation/random.hpp"

#include <Random123/philox.h>

#include <bit>

namespace parifold {
namespace {

std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

FrameRandom::Block philox(const FrameRandom::Block& counter,
                          const std::array<std::uint32_t, 2>& key) {
  const auto words =
      r123::Philox4x32()({{counter[0], counter[1], counter[2], counter[3]}}, {{key[0], key[1]}});
  return {words[0], words[1], words[2], words[3]};
}

std::array<std::uint32_t, 2> key_of(std::uint64_t seed, const Channel& channel) {
  // As a float, a point of a sweep is the same number as when it is typed out.
  const auto value = std::bit_cast<std::uint32_t>(static_cast<float>(channel.value));
  const auto words =
      philox({value, static_cast<std::uint32_t>(channel.noise), 0, 0}, {low(seed), high(seed)});
  return {words[0], words[1]};
}

}  // namespace

FrameRandom::FrameRandom(std::uint64_t seed, const Channel& channel, std::uint64_t frame)
    : key_(key_of(seed, channel)), frame_(frame) {}

FrameRandom::Block FrameRandom::block(Use use, std::size_t index) const {
  return philox({low(index), static_cast<std::uint32_t>(use), low(frame_), high(frame_)}, key_);
}

}  // namespace parifold
