// What the stages of decoding need to know of a frame of code blocks.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

struct FrameFacts {
  uint blocks;
  // The totals of the blocks.
  uint variables;
  uint sent;
  uint payload_bits;
  uint message_bytes;
  // As in FrameLayout. A CRC is its place in the enum.
  uint transport_crc;
  uint harq_block_bytes;
  // Whether the sent bits are scrambled, and if so by which of gold_sequence.h's sequences.
  uint is_scrambled;
  uint c_init;
};

COMMON_END
