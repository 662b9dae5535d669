// Encodes a block's bits again, for the stages that need its whole word.
#pragma once

#include "stages/block.h"

COMMON_BEGIN

// Each of a turbo block's two encoders is run in this many pieces.
#define ENCODER_PIECES 32

struct EncoderRoom {
  uchar states[2 * ENCODER_PIECES];
};

// The sum of row `index` of the code's CirculantRows, for one lift of `word`.
COMMON uint sum_of_row(const struct Block* block, uint index, uint lift, GLOBAL const uchar* word) {
  GLOBAL const struct CirculantRow* const rows =
      (GLOBAL const struct CirculantRow*)code_table(block, block->code->rows_at);
  GLOBAL const uint* const terms = (GLOBAL const uint*)code_table(block, block->code->terms_at);
  const uint z = block->code->z;
  uint sum = 0;
  for (size_t term = index == 0 ? 0 : rows[index - 1].end_of_terms; term < rows[index].end_of_terms;
       ++term)
    sum ^= word[terms[2 * term] * z + (lift + terms[2 * term + 1]) % z];
  return sum;
}

#if defined(__cplusplus) && !defined(__CUDACC__)
// The host has the library's encoder, which works on packed bits.
void encode_on_host(const struct Block* block, const uchar* bits);
#define HAS_HOST_ENCODER
#else
// A staircase's steps give the sums that its parity adds up. They are kept after the word.
COMMON void encode_ldpc(const struct Block* block, GLOBAL const uchar* bits) {
  const uint k = block->is.workspaces.k;
  const uint z = block->code->z;
  const uint steps = block->code->encoder_steps;
  const uint moved = block->code->staircase != 0 ? block->is.workspaces.variables - k : 0;
  GLOBAL const struct CirculantRow* const rows =
      (GLOBAL const struct CirculantRow*)code_table(block, block->code->rows_at);
  GLOBAL uchar* const word = block->word;
  GLOBAL uchar* const totals = word + block->is.workspaces.variables + moved;
  FOR_EACH_BELOW(i, k) word[i] = get_bit(bits, i);
  FOR_EACH_BELOW(lift, z) totals[lift] = 0;
  for (uint step = 0; step < steps; ++step) {
    wait_for_group();
    FOR_EACH_BELOW(lift, z) {
      const uint sum = sum_of_row(block, step, lift, word);
      word[moved + rows[step].column * z + (lift + rows[step].shift) % z] = sum;
      totals[lift] ^= sum;
    }
  }
  wait_for_group();
  FOR_EACH_BELOW(lift, moved != 0 ? z : 0) {
    uint running = 0;
    for (uint earlier = 0; earlier < lift; ++earlier) running ^= totals[earlier];
    for (uint row = 0; row < steps; ++row)
      word[k + lift * steps + row] = running ^= word[moved + k + row * z + lift];
  }
}

// Runs one piece of an encoder from `state`, and returns the state that it ends in.
COMMON uint encode_piece(const struct Block* block, GLOBAL const uchar* bits, uint part,
                         uint state) {
  const struct Trellis trellis = block->code->trellis;
  const uint k = block->is.workspaces.k;
  const uint piece = part % ENCODER_PIECES;
  const uint end =
      piece + 1 < ENCODER_PIECES ? (piece + 1) * k / ENCODER_PIECES : k + trellis.memory;
  return encode_steps(trellis, k,
                      (GLOBAL const ushort*)code_table(block, block->code->interleaver_at), bits,
                      part / ENCODER_PIECES, piece * k / ENCODER_PIECES, end, state, block->word);
}

// The encoder is linear, so each piece is run from state zero first, to find where the next starts.
COMMON void encode_turbo(const struct Block* block, GLOBAL const uchar* bits,
                         LOCAL struct EncoderRoom* room) {
  const struct Trellis trellis = block->code->trellis;
  const uint k = block->is.workspaces.k;
  FOR_EACH_BELOW(part, 2 * ENCODER_PIECES) room->states[part] = encode_piece(block, bits, part, 0);
  wait_for_group();
  FOR_EACH_BELOW(part, 2 * ENCODER_PIECES) {
    uint state = 0;
    for (uint piece = 0; piece < part % ENCODER_PIECES; ++piece) {
      const uint steps = (piece + 1) * k / ENCODER_PIECES - piece * k / ENCODER_PIECES;
      // Without input, the register goes round all its states but zero.
      for (uint idle = steps % ((1U << trellis.memory) - 1); idle > 0; --idle)
        state = next_state(trellis, state, 0);
      state ^= room->states[part - part % ENCODER_PIECES + piece];
    }
    encode_piece(block, bits, part, state);
  }
}
#endif

// The whole group calls this. It leaves a byte for each variable in the block's word.
COMMON void encode_again(const struct Block* block, GLOBAL const uchar* bits,
                         LOCAL struct EncoderRoom* room) {
#ifdef HAS_HOST_ENCODER
  (void)room;
  encode_on_host(block, bits);
#else
  if (block->is.kind == TURBO_BLOCK) {
    encode_turbo(block, bits, room);
  } else {
    encode_ldpc(block, bits);
  }
#endif
  wait_for_group();
}

COMMON_END
