// From the blocks' decisions to the frame's bits and outcome, and to what HARQ keeps.
#pragma once

#include "stages/block.h"

COMMON_BEGIN

// A byte that begins with the `count` bits that start `shift` bits into `bytes`, and ends in zeros.
COMMON uint byte_at(GLOBAL const uchar* bytes, uint shift, uint count) {
  const uint next = shift + count > 8 ? bytes[1] : 0;
  return (bytes[0] << shift | next >> (8 - shift)) & 0xFF00 >> count & 0xFF;
}

// Writes the bytes of the message that start in this block. The next block's bits are left as
// zeros.
COMMON void write_message(const struct Block* block) {
  const uint end_bit = block->is.first_payload_bit + block->is.payload_bits;
  const uint first = (block->is.first_payload_bit + 7) / 8;
  const uint end = min(end_bit / 8, block->job.frame.message_bytes);
  const uint from = 8 * first - block->is.first_payload_bit + block->is.first_content;
  GLOBAL const uchar* const source = block->bits + from / 8;
  GLOBAL uchar* const target = block->arrays.bits + first;
  const uint whole = max(end, first) - first;
  FOR_EACH_BELOW(i, whole) target[i] = byte_at(source + i, from % 8, 8);
  if (is_first_in_group() && end_bit % 8 != 0 && end < block->job.frame.message_bytes)
    target[whole] = byte_at(source + whole, from % 8, end_bit % 8);
}

struct JoinRoom {
  uint remainder;
};

COMMON void join_block(const struct Block* block, LOCAL struct JoinRoom* room) {
  const struct FrameFacts frame = block->job.frame;
  const uint first_bit = block->is.first_payload_bit;
  if (is_first_in_group()) room->remainder = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (block->job.selection == SELECTS_MESSAGE) write_message(block);
  // A single block has already been checked by the transport block's CRC. Fillers at the start are
  // zeros, which change no remainder.
  if (frame.blocks > 1)
    atomic_xor(
        &room->remainder,
        own_remainder(block, frame.transport_crc, block->is.first_content + block->is.payload_bits,
                      frame.payload_bits - first_bit - block->is.payload_bits));
  // Only a CRC lets a block pass.
  const bool passed = block->state->unsatisfied == 0 && block->is.crc != 0;
  FOR_EACH_BELOW(byte, block->harq_bits ? frame.harq_block_bytes : 0) {
    block->harq_bits[byte] = passed && byte < bytes_of_bits(block) ? block->bits[byte] : 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!is_first_in_group()) return;
  // Only NR cuts a frame within a byte, and its blocks start with their content.
  const uint shared_bits = first_bit % 8 != 0 ? block->bits[0] >> first_bit % 8 : 0;
  const struct BlockResult result = {block->state->iterations,
                                     block->state->unsatisfied,
                                     block->state->nans,
                                     room->remainder,
                                     passed,
                                     first_bit / 8,
                                     shared_bits,
                                     block->state->is_from_osd};
  block->results[block->is.first_index] = result;
}

struct FrameRoom {
  struct FrameOutcome outcome;
  uint remainder;
  uint has_osd;
};

// It is called for a frame's first block, once all its blocks have been joined.
COMMON void end_frame(const struct Block* block, LOCAL struct FrameRoom* room) {
  const struct FrameFacts frame = block->job.frame;
  const struct FrameArrays arrays = block->arrays;
  LOCAL struct FrameOutcome* const total = &room->outcome;
  if (is_first_in_group())
    total->iterations = total->unsatisfied = total->nans = room->remainder = room->has_osd = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_BELOW(index, frame.blocks) {
    const struct BlockResult result = block->results[index];
    atomic_max(&total->iterations, result.iterations);
    atomic_add(&total->unsatisfied, result.unsatisfied);
    atomic_add(&total->nans, result.nans);
    atomic_xor(&room->remainder, result.remainder);
    if (arrays.osd) atomic_or(&room->has_osd, result.is_from_osd);
    if (arrays.blocks_ok) arrays.blocks_ok[index] = result.unsatisfied == 0;
    if (block->job.selection == SELECTS_MESSAGE && result.shared_bits != 0)
      arrays.bits[result.shared_byte] |= result.shared_bits;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint unsatisfied = total->unsatisfied + (room->remainder != 0 ? 1 : 0);
  const struct FrameOutcome outcome = {unsatisfied == 0, total->iterations, unsatisfied,
                                       total->nans};
  if (is_first_in_group() && arrays.outcome) *arrays.outcome = outcome;
  if (is_first_in_group() && arrays.osd) *arrays.osd = (uchar)room->has_osd;

  // If all blocks passed and the whole still fails, one of them is wrong.
  const bool distrust = total->unsatisfied == 0 && unsatisfied != 0;
  FOR_EACH_BELOW(index, block->harq_passed ? frame.blocks : 0) {
    block->harq_passed[index] = block->results[index].passed != 0 && !distrust;
  }
  const uint selected = block->job.selection > SELECTS_MESSAGE ? block->job.selected : 0;
  FOR_EACH_BELOW(byte, (selected + 7) / 8) {
    uint value = 0;
    for (uint i = 8 * byte; i < 8 * byte + 8; ++i)
      value = 2 * value + (i < selected ? block->unpacked[i] : 0);
    arrays.bits[byte] = value;
  }
}

COMMON_END
