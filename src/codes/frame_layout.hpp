// A frame of code blocks as numbers and tables: all that a back end needs to know of one.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "codes/code_kind.hpp"
#include "codes/frame_facts.h"
#include "codes/outer/crc.hpp"
#include "codes/sending_order.hpp"
#include "codes/turbo/turbo_code.hpp"

namespace parifold {

class Bch;
class Constellation;
class StandardLdpc;

// No family has a block with more variables.
constexpr std::size_t kMostBlockVariables = 64800;

struct CodeBlock {
  // The encoder's inputs, and all the variables.
  std::uint32_t k = 0;
  std::uint32_t variables = 0;
  // Inputs that are known to be 0. They are the first or the last.
  std::uint32_t fillers = 0;
  bool fillers_last = false;
  // The other inputs end in a CRC, in BCH parity, or in neither.
  Crc crc = Crc::none;
  const Bch* bch = nullptr;

  // A turbo block has a trellis and an interleaver, and an LDPC block a matrix. The tables last as
  // long as the program.
  common::Trellis trellis = {};
  std::span<const std::uint16_t> interleaver = {};
  const StandardLdpc* ldpc = nullptr;

  // Bit j of those taken from the buffer is variable order[(start + j) % order.size()].
  SendingOrder order = {};
  std::uint32_t start = 0;
  std::uint32_t sent = 0;
  // The bit interleaver writes the bits into this many columns, and sends them row by row.
  std::uint32_t columns = 1;

  // Where the block starts among the frame's sent bits, and among its variables.
  std::uint32_t first_sent = 0;
  std::uint32_t first_variable = 0;

  // Whether sent bit j is simply variable j.
  bool sends_all_in_order = false;
  // Whether HARQ's earlier transmissions of it may be damaged, and are dropped unless it has
  // passed.
  bool flushes = false;

  // Packed bits that are added to the message before encoding, and to the bits that are sent. Only
  // a frame of one block has them. They last as long as the program.
  std::span<const std::uint8_t> message_flips = {};
  std::span<const std::uint8_t> sent_flips = {};

  CodeKind kind() const {
    if (ldpc != nullptr) return CodeKind::ldpc_blocks;
    return trellis.memory == LTE_MEMORY ? CodeKind::lte_turbo_blocks : CodeKind::ccsds_turbo_blocks;
  }
  // The CRC that a kernel tests in every iteration. One of 8 bits would hold by chance too often.
  // So would one of 16 in a small LDPC block, where four bits that it misses can swing together.
  // CCSDS tests its CRC once, at the end.
  Crc stopping_crc() const {
    return length_of(crc) == 24 || (crc == Crc::crc16 && ldpc == nullptr) ? crc : Crc::none;
  }
  // The inputs that are not fillers.
  std::size_t first_content() const { return fillers_last ? 0 : fillers; }
  std::size_t end_of_content() const { return first_content() + k - fillers; }
  std::size_t first_filler() const { return fillers_last ? k - fillers : 0; }
  std::size_t variable_of_input(std::size_t input) const {
    return ldpc != nullptr ? input : input_variable(trellis, input);
  }

  // Calls `visit(j, variable)` for each sent bit j but the padding, in the buffer's order.
  template <class Visit>
  void for_each_sent(Visit visit) const {
    order.with_lookup([&, size = order.size(), count = sent, step = columns](auto variable_at) {
      std::size_t place = start;
      for (std::size_t column = 0; column < step; ++column) {
        for (std::size_t j = column; j < count; j += step) {
          if (const auto variable = variable_at(place); variable != SendingOrder::kPadding)
            visit(j, variable);
          if (++place == size) place = 0;
        }
      }
    });
  }
};

struct FrameLayout {
  std::vector<CodeBlock> blocks;
  // What is added to the message before it is cut into blocks.
  Crc transport_crc = Crc::none;
  std::uint32_t message_bits = 0;
  // The room for each block's bits in a HARQ buffer: that of the family's largest.
  std::uint32_t harq_block_bytes = 0;
  // Null unless the code fixes it. It lasts as long as the program.
  const Constellation* constellation = nullptr;
  // Whether the code was named by an MCS or MODCOD. Only then does a simulation default to that
  // constellation.
  bool is_of_an_mcs = false;
  // `add_up` fills in all but the scrambling.
  common::FrameFacts facts = {};

  // The bits of a block that come from the message and its CRC, rather than being the block's own.
  std::size_t payload_bits(const CodeBlock& block) const;
  // Fills in the blocks' offsets, and the facts.
  void add_up();
  // From a packed word of all the variables to the packed bits that are sent, before scrambling.
  void pick_sent_bits(const std::uint8_t* word, std::uint8_t* sent) const;
};

// Encodes the block's k packed bits into a packed word, from bit `first` on.
void encode_block(const CodeBlock& block, const std::uint8_t* bits, std::uint8_t* word,
                  std::size_t first);

// Sets `order` to the variables from `first` on, each sent once.
void send_variables_from(std::uint32_t first, CodeBlock& block);

// Block `index`'s share of `g` sent bits, in whole units. The last blocks have what is over.
std::uint32_t share_of_sent_bits(std::uint32_t g, std::uint32_t unit, std::uint32_t blocks,
                                 std::uint32_t index);

}  // namespace parifold
