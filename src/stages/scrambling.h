// Scrambling. That of the sent bits is taken off the input, and put back on the outputs that are in
// the input's order, so that the stages between see none of it.
#pragma once

#include "codes/standards/gold_sequence.h"
#include "stages/block.h"

COMMON_BEGIN

COMMON void flip_by_table(const struct Block* block, GLOBAL float* values, GLOBAL uchar* bits) {
  GLOBAL const uchar* const flips =
      (GLOBAL const uchar*)code_table(block, block->code->sent_flips_at);
  FOR_EACH_BELOW(i, values ? block->is.sent : 0) values[i] *= 1 - 2 * (float)get_bit(flips, i);
  FOR_EACH_BELOW(i, bits ? block->is.sent : 0) bits[i] ^= (uchar)get_bit(flips, i);
}

COMMON void flip_by_gold_sequence(const struct Block* block, GLOBAL float* values,
                                  GLOBAL uchar* bits) {
  const uint steps = (block->is.sent + GOLD_STEP - 1) / GOLD_STEP;
  const uint first = GOLD_STEP * start_of_share(get_local_id(0), steps);
  const uint end = min(GOLD_STEP * start_of_share(get_local_id(0) + 1, steps), block->is.sent);
  if (first >= end) return;
  struct GoldSequence sequence =
      gold_sequence_at(block->job.frame.c_init, block->is.first_sent + first);
  for (uint at = first; at < end; at += GOLD_STEP) {
    const uint flips = take_gold_bits(&sequence, GOLD_STEP);
    const uint count = min(GOLD_STEP, end - at);
    for (uint i = 0; values && i < count; ++i) values[at + i] *= 1 - 2 * (float)(flips >> i & 1);
    for (uint i = 0; bits && i < count; ++i) bits[at + i] ^= flips >> i & 1;
  }
}

// The whole group calls this. Both arrays start with the block's sent bits, and either may be null.
COMMON void flip_scrambled(const struct Block* block, GLOBAL float* values, GLOBAL uchar* bits) {
  if (block->job.frame.is_scrambled != 0) {
    flip_by_gold_sequence(block, values, bits);
  } else {
    flip_by_table(block, values, bits);
  }
}

COMMON void descramble(const struct Block* block, LOCAL struct NoRoom* room) {
  (void)room;
  flip_scrambled(block, block->converted, NO_ARRAY(uchar));
}

COMMON void scramble_output(const struct Block* block, LOCAL struct NoRoom* room) {
  (void)room;
  const uint first = block->is.first_sent;
  flip_scrambled(block, block->arrays.extrinsic ? block->arrays.extrinsic + first : NO_ARRAY(float),
                 block->job.selection == SELECTS_SENT ? block->unpacked + first : NO_ARRAY(uchar));
}

// DVB scrambles its message, which starts on a whole byte of the block.
COMMON void descramble_message(const struct Block* block, LOCAL struct NoRoom* room) {
  (void)room;
  GLOBAL const uchar* const flips =
      (GLOBAL const uchar*)code_table(block, block->code->message_flips_at);
  GLOBAL uchar* const message = block->bits + block->is.first_content / 8;
  FOR_EACH_BELOW(i, block->job.frame.message_bytes) message[i] ^= flips[i];
}

COMMON_END
