// What is left of a block's verdict after its kernel.
#pragma once

#include "stages/encoding.h"

COMMON_BEGIN

struct VerdictRoom {
  uint undecided;
  uint remainder;
  uint unsatisfied;
};

// Gives a block its bits and its verdict, after a kernel that knows only its matrix.
COMMON void judge_block(const struct Block* block, LOCAL struct VerdictRoom* room) {
  GLOBAL struct BlockState* const state = block->state;
  if (state->passed != 0) return;
  const struct Workspaces sizes = block->is.workspaces;
  if (is_first_in_group()) room->undecided = room->remainder = room->unsatisfied = 0;
  FOR_EACH_BELOW(variable, sizes.variables) block->word[variable] = block->posteriors[variable] < 0;
  FOR_EACH_BELOW(byte, bytes_of_bits(block)) {
    uint value = 0;
    for (uint bit = 8 * byte; bit < 8 * byte + 8; ++bit)
      value = 2 * value + (bit < sizes.k && block->posteriors[bit] < 0 ? 1 : 0);
    block->bits[byte] = value;
  }
  wait_for_group();
  FOR_EACH_BELOW(bit, sizes.k) {
    if (block->posteriors[bit] == 0) atomic_add(&room->undecided, 1);
  }
  if (sizes.crc != 0)
    atomic_xor(&room->remainder, own_remainder(block, sizes.crc, sizes.k - block->is.fillers, 0));
  // The kernel has tested every row, and the later ones say nothing of the message.
  const uint z = block->code->z;
  FOR_EACH_BELOW(check, sizes.crc == 0 ? block->code->tested_rows * z : 0) {
    if (sum_of_row(block, block->code->encoder_steps + check / z, check % z, block->word) != 0)
      atomic_add(&room->unsatisfied, 1);
  }
  wait_for_group();
  if (!is_first_in_group()) return;
  // Undecided bits read as zeros, and zeros pass any CRC and any check.
  const uint by_crc = (room->remainder | room->undecided) != 0;
  const uint by_rows =
      block->code->tested_rows != 0 ? room->unsatisfied : state->of_matrix.unsatisfied;
  state->iterations = state->of_matrix.iterations;
  state->unsatisfied = max(by_crc, sizes.crc != 0 ? 0 : by_rows);
  state->undecided = room->undecided;
}

COMMON void invert_start_for_crc(const struct Block* block) {
  FOR_EACH_BELOW(byte, block->is.crc == CCSDS_CRC ? 2 : 0) block->bits[byte] ^= 0xFF;
}

// Tests a CRC that is too short to stop the kernel, once the block has passed without it. That of
// CCSDS is the whole verdict: zeros fail it, and a frame that has not quite settled may be right.
COMMON void test_short_crc(const struct Block* block, LOCAL struct VerdictRoom* room) {
  if (is_first_in_group()) room->remainder = 0;
  invert_start_for_crc(block);
  wait_for_group();
  const uint end = block->is.first_content + block->is.workspaces.k - block->is.fillers;
  atomic_xor(&room->remainder, own_remainder(block, block->is.crc, end, 0));
  wait_for_group();
  invert_start_for_crc(block);
  if (!is_first_in_group()) return;
  const uint doubts = block->is.crc == CCSDS_CRC ? 0 : block->state->unsatisfied;
  block->state->unsatisfied = (room->remainder | doubts) != 0;
}

COMMON_END
