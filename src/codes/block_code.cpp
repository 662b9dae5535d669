#include "codes/block_code.hpp"

#include <algorithm>
#include <memory>

#include "codes/outer/bch.hpp"
#include "codes/standards/standard_ldpc.hpp"
#include "core/bits.hpp"
#include "parifold/bits.hpp"

namespace parifold {

BlockCode::BlockCode(std::string name, std::string harq_key, FrameLayout layout)
    : CodeModel(std::move(name)), harq_key_(std::move(harq_key)), layout_(std::move(layout)) {
  layout_.add_up();
}

void BlockCode::exchange(std::string& name, std::string& harq_key, FrameLayout& layout) {
  name_.swap(name);
  harq_key_.swap(harq_key);
  std::swap(layout_, layout);
  layout_.add_up();
  positions_ = {};
  std::construct_at(&listed_);
}

Crc BlockCode::message_crc() const {
  return layout_.transport_crc == Crc::none ? layout_.blocks.front().crc : Crc::none;
}

const QuasiCyclic* BlockCode::quasi_cyclic() const {
  const StandardLdpc* const code = layout_.blocks.front().ldpc;
  return code != nullptr ? &code->matrix() : nullptr;
}

void BlockCode::encode(const std::uint8_t* message, std::uint8_t* codeword) const {
  // Kept between calls, so that a stream of them allocates nothing.
  thread_local std::vector<std::uint8_t> payload;
  thread_local std::vector<std::uint8_t> bits;
  const std::size_t payload_bits = k() + length_of(layout_.transport_crc);
  payload.assign(message, message + packed_bytes(k()));
  payload.resize(packed_bytes(payload_bits));
  flip_bits(layout_.blocks.front().message_flips, k(), payload.data());
  end_with_crc(layout_.transport_crc, payload.data(), payload_bits);

  std::fill_n(codeword, packed_bytes(n()), 0);
  std::size_t next = 0;
  for (const CodeBlock& block : layout_.blocks) {
    bits.assign(packed_bytes(block.k), 0);
    copy_bits(payload.data(), next, layout_.payload_bits(block), bits.data(),
              block.first_content());
    next += layout_.payload_bits(block);
    if (layout_.blocks.size() > 1) end_with_crc(block.crc, bits.data(), block.end_of_content());
    if (block.bch != nullptr) block.bch->end_with_parity(bits.data(), block.k);
    encode_block(block, bits.data(), codeword, block.first_variable);
  }
}

const BlockCode::Positions& BlockCode::positions() const {
  std::call_once(listed_, [&] {
    positions_.sent.assign(sent(), static_cast<std::uint32_t>(n()));
    for (const CodeBlock& block : layout_.blocks) {
      for (std::size_t i = 0; i < layout_.payload_bits(block); ++i) {
        positions_.message.push_back(static_cast<std::uint32_t>(
            block.first_variable + block.variable_of_input(block.first_content() + i)));
      }
      block.for_each_sent([&](std::size_t index, std::uint32_t variable) {
        positions_.sent[block.first_sent + index] = block.first_variable + variable;
      });
    }
    positions_.message.resize(k());
  });
  return positions_;
}

}  // namespace parifold
