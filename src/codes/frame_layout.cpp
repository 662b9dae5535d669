#include "codes/frame_layout.hpp"

#include <numeric>

#include "codes/outer/bch.hpp"
#include "codes/standards/standard_ldpc.hpp"
#include "codes/turbo/encoder.hpp"

namespace parifold {

std::size_t FrameLayout::payload_bits(const CodeBlock& block) const {
  if (block.bch != nullptr) return block.k - block.fillers - block.bch->parity_bits();
  return block.k - block.fillers - (blocks.size() > 1 ? length_of(block.crc) : 0);
}

void FrameLayout::add_up() {
  for (CodeBlock& block : blocks) {
    block.first_sent = sent;
    block.first_variable = variables;
    sent += block.sent;
    variables += block.variables;
  }
}

void encode_block(const CodeBlock& block, const std::uint8_t* bits, std::uint8_t* word) {
  if (block.ldpc != nullptr) {
    block.ldpc->encode(bits, word, block.first_variable);
  } else {
    turbo::encode(block.interleaver, bits, word, block.first_variable);
  }
}

void send_variables_from(std::uint32_t first, CodeBlock& block) {
  SendingOrder order(block.variables - first);
  std::iota(order.begin(), order.end(), first);
  block.sends_all_in_order = first == 0;
  block.order_is_a_run = true;
  block.sent = static_cast<std::uint32_t>(order.size());
  block.order = std::make_shared<const SendingOrder>(std::move(order));
}

std::uint32_t share_of_sent_bits(std::uint32_t g, std::uint32_t unit, std::uint32_t blocks,
                                 std::uint32_t index) {
  return unit * (g / unit / blocks + (index < blocks - g / unit % blocks ? 0 : 1));
}

}  // namespace parifold
