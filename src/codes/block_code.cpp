#include "codes/block_code.hpp"

#include <algorithm>
#include <array>

#include "core/bits.hpp"
#include "parifold/code.hpp"

namespace parifold {

void encode_block(const CodeBlock& block, const std::uint8_t* bits, std::uint8_t* word) {
  const auto put = [&](std::size_t variable, unsigned bit) {
    set_bit(word, block.first_variable + variable, bit != 0);
  };
  for (std::size_t encoder = 0; encoder < 2; ++encoder) {
    const auto input_at = [&](std::size_t step) {
      return get_bit(bits, encoder == 0 ? step : block.interleaver[step]);
    };
    turbo::encode_steps(block.k, encoder, 0, block.k + turbo::kTailSteps, 0, input_at, put);
  }
}

BlockCode::BlockCode(std::string name, std::string harq_key, FrameLayout layout)
    : CodeModel(std::move(name)), harq_key_(std::move(harq_key)), layout_(std::move(layout)) {
  for (CodeBlock& block : layout_.blocks) {
    block.first_sent = layout_.sent;
    block.first_variable = layout_.variables;
    layout_.sent += block.sent;
    layout_.variables += static_cast<std::uint32_t>(block.variables());
  }
}

void BlockCode::complete_message(std::uint8_t* message) const {
  if (layout_.transport_crc == Crc::none) end_with_crc(layout_.blocks.front().crc, message, k());
}

void BlockCode::encode(const std::uint8_t* message, std::uint8_t* codeword) const {
  const std::size_t payload_bits = k() + length_of(layout_.transport_crc);
  const std::uint32_t crc = crc_of(layout_.transport_crc, message, k());
  const auto payload_bit = [&](std::size_t i) {
    return i < k() ? get_bit(message, i) : (crc >> (payload_bits - 1 - i) & 1) != 0;
  };

  std::fill_n(codeword, packed_bytes(n()), 0);
  std::size_t next = 0;
  for (const CodeBlock& block : layout_.blocks) {
    std::array<std::uint8_t, turbo::kLargestBlock / 8> bits{};
    for (std::size_t i = 0; i < layout_.payload_bits(block); ++i) {
      set_bit(bits.data(), block.fillers + i, payload_bit(next++));
    }
    if (layout_.blocks.size() > 1) end_with_crc(block.crc, bits.data(), block.k);
    encode_block(block, bits.data(), codeword);
  }
}

const BlockCode::Positions& BlockCode::positions() const {
  std::call_once(listed_, [&] {
    for (const CodeBlock& block : layout_.blocks) {
      for (std::uint32_t i = 0; i < layout_.payload_bits(block); ++i) {
        positions_.message.push_back(block.first_variable + 3 * (block.fillers + i));
      }
      block.for_each_sent([&](std::size_t /*index*/, std::uint32_t variable) {
        positions_.sent.push_back(block.first_variable + variable);
      });
    }
    positions_.message.resize(k());
  });
  return positions_;
}

}  // namespace parifold
