#include "codes/frame_layout.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "codes/outer/bch.hpp"
#include "codes/standards/standard_ldpc.hpp"
#include "codes/turbo/turbo_code.hpp"
#include "core/bits.hpp"

namespace parifold {

std::size_t FrameLayout::payload_bits(const CodeBlock& block) const {
  if (block.bch != nullptr) return block.k - block.fillers - block.bch->parity_bits();
  return block.k - block.fillers - (blocks.size() > 1 ? length_of(block.crc) : 0);
}

void FrameLayout::add_up() {
  for (CodeBlock& block : blocks) {
    block.first_sent = facts.sent;
    block.first_variable = facts.variables;
    facts.sent += block.sent;
    facts.variables += block.variables;
    facts.payload_bits += static_cast<std::uint32_t>(payload_bits(block));
  }
  facts.blocks = static_cast<std::uint32_t>(blocks.size());
  facts.message_bytes = (message_bits + 7) / 8;
  facts.transport_crc = static_cast<std::uint32_t>(transport_crc);
  facts.harq_block_bytes = harq_block_bytes;
}

void FrameLayout::pick_sent_bits(const std::uint8_t* word, std::uint8_t* sent) const {
  std::fill_n(sent, ceil_div(facts.sent, 8), 0);
  for (const CodeBlock& block : blocks) {
    std::size_t to = block.first_sent;
    const std::size_t from = block.first_variable;
    if (block.order.is_a_run() && block.columns == 1) {
      block.order.for_each_run(block.start, block.sent, [&](std::size_t first, std::size_t count) {
        copy_bits(word, from + first, count, sent, std::exchange(to, to + count));
      });
      continue;
    }
    block.for_each_sent([=](std::size_t j, std::size_t variable) {
      sent[(to + j) / 8] |= (get_bit(word, from + variable) ? 0x80 : 0) >> (to + j) % 8;
    });
  }
}

void encode_block(const CodeBlock& block, const std::uint8_t* bits, std::uint8_t* word,
                  std::size_t first) {
  if (block.ldpc != nullptr) {
    block.ldpc->encode(bits, word, first);
  } else if (block.kind() == CodeKind::lte_turbo_blocks) {
    turbo::encode(block.interleaver, bits, word, first);
  } else {
    std::array<std::uint8_t, kMostBlockVariables> variables;
    for (const std::uint32_t encoder : {0, 1})
      encode_steps(block.trellis, block.k, block.interleaver.data(), bits, encoder, 0,
                   block.k + block.trellis.memory, 0, variables.data());
    // Such a block is its frame's only one.
    pack_bits(word, block.variables, [&](std::size_t i) { return variables[i] != 0; });
  }
}

void send_variables_from(std::uint32_t first, CodeBlock& block) {
  block.sends_all_in_order = first == 0;
  block.sent = block.variables - first;
  block.order = {first, block.sent};
}

std::uint32_t share_of_sent_bits(std::uint32_t g, std::uint32_t unit, std::uint32_t blocks,
                                 std::uint32_t index) {
  return unit * (g / unit / blocks + (index < blocks - g / unit % blocks ? 0 : 1));
}

}  // namespace parifold
