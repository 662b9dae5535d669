// A turbo frame as numbers and tables: all that a back end needs to know of one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "codes/turbo_trellis.hpp"
#include "core/crc.hpp"

namespace parifold {

// The variables of a block that can be sent, in the order of its circular buffer.
using SendingOrder = std::vector<std::uint16_t>;

struct CodeBlock {
  std::uint32_t k = 0;
  // The first inputs, which are known to be 0.
  std::uint32_t fillers = 0;
  // What the block's k bits end in.
  Crc crc = Crc::none;
  std::span<const std::uint16_t> interleaver = {};

  // Sent bit j is variable order[(start + j) % order.size()].
  std::shared_ptr<const SendingOrder> order = {};
  std::uint32_t start = 0;
  std::uint32_t sent = 0;

  // Where the block starts among the frame's sent bits, and among its variables.
  std::uint32_t first_sent = 0;
  std::uint32_t first_variable = 0;

  // Whether sent bit j is simply variable j.
  bool sends_all_in_order = false;

  std::size_t variables() const { return turbo::variables(k); }

  // Calls `visit(j, variable)` for each bit that is sent.
  template <class Visit>
  void for_each_sent(Visit visit) const {
    std::size_t place = start;
    for (std::size_t j = 0; j < sent; ++j) {
      visit(j, (*order)[place]);
      if (++place == order->size()) place = 0;
    }
  }
};

struct FrameLayout {
  std::vector<CodeBlock> blocks;
  // What is added to the message before it is cut into blocks.
  Crc transport_crc = Crc::none;
  std::uint32_t message_bits = 0;
  std::uint32_t sent = 0;
  std::uint32_t variables = 0;

  // The bits of a block that come from the message and its CRC, rather than being the block's own.
  std::size_t payload_bits(const CodeBlock& block) const {
    return block.k - block.fillers - (blocks.size() > 1 ? length_of(block.crc) : 0);
  }
};

// Encodes the block's k packed bits into its place in a packed word of all variables.
void encode_block(const CodeBlock& block, const std::uint8_t* bits, std::uint8_t* word);

}  // namespace parifold
