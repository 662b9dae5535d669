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
};

COMMON_END
