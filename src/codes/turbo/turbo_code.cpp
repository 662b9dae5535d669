// Eight steps at a time: every block size is a whole number of bytes.
#include "codes/turbo/turbo_code.hpp"

#include <array>

#include "core/bits.hpp"

namespace parifold::turbo {
namespace {

struct ByteStep {
  std::uint8_t parity;
  std::uint8_t state;
};

constexpr auto kByteSteps = [] {
  std::array<std::array<ByteStep, LTE_STATES>, 256> steps{};
  for (unsigned input = 0; input < 256; ++input) {
    for (unsigned start = 0; start < LTE_STATES; ++start) {
      unsigned bits = 0;
      unsigned state = start;
      for (unsigned bit = 8; bit-- > 0;) {
        bits = 2 * bits + parity(lte_trellis(), state, input >> bit & 1);
        state = next_state(lte_trellis(), state, input >> bit & 1);
      }
      steps[input][start] = {static_cast<std::uint8_t>(bits), static_cast<std::uint8_t>(state)};
    }
  }
  return steps;
}();

// Bit i of a byte, moved to bit 3 i.
constexpr auto kSpread = [] {
  std::array<std::uint32_t, 256> spread{};
  for (unsigned byte = 1; byte < 256; ++byte) spread[byte] = spread[byte / 2] << 3 | (byte & 1);
  return spread;
}();

}  // namespace

void encode(std::span<const std::uint16_t> interleaver, const std::uint8_t* bits,
            std::uint8_t* word, std::size_t first) {
  const std::size_t k = interleaver.size();
  std::array<std::uint8_t, kLargestBlock> unpacked;
  unpack_bits(bits, k, unpacked.data());
  std::array<std::uint8_t, std::size_t{3} * kLargestBlockBytes> body;
  std::array<ByteStep, 2> last{};
  for (std::size_t byte = 0; byte < k / 8; ++byte) {
    unsigned interleaved = 0;
    for (const std::uint16_t step : interleaver.subspan(8 * byte).first<8>())
      interleaved = 2 * interleaved + unpacked[step];
    last = {kByteSteps[bits[byte]][last[0].state], kByteSteps[interleaved][last[1].state]};
    const std::uint32_t three =
        kSpread[bits[byte]] << 2 | kSpread[last[0].parity] << 1 | kSpread[last[1].parity];
    for (std::size_t i = 0; i < 3; ++i)
      body[3 * byte + i] = static_cast<std::uint8_t>(three >> (16 - 8 * i));
  }
  copy_bits(body.data(), 0, 3 * k, word, first);

  for (std::size_t encoder = 0; encoder < 2; ++encoder) {
    // In the tail, the feedback as input drives the register to zero.
    for (unsigned step = 0, state = last[encoder].state; step < kTailSteps; ++step) {
      const unsigned input = feedback(lte_trellis(), state);
      const std::size_t variable = first + tail_input(lte_trellis(), k, encoder, step);
      set_bit(word, variable, input != 0);
      set_bit(word, variable + 1, parity(lte_trellis(), state, input) != 0);
      state = next_state(lte_trellis(), state, input);
    }
  }
}

}  // namespace parifold::turbo
