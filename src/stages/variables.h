// A block's outputs other than its message: soft values, and bits that come from encoding it again.
#pragma once

#include "stages/encoding.h"
#include "stages/recovery.h"

COMMON_BEGIN

// A block that passed earlier has no posteriors. Its bits are certain, at the input's own scale.
COMMON void encode_variables(const struct Block* block, LOCAL struct EncoderRoom* room) {
  const bool is_certain = block->is.workspaces.soft != 0 && block->state->passed != 0;
  const uint selection = block->job.selection;
  if (!is_certain && selection <= SELECTS_MESSAGE) return;
  FOR_EACH_BELOW(i, block->is.has_padding != 0 && selection == SELECTS_SENT ? block->is.sent : 0) {
    block->unpacked[block->is.first_sent + i] = 0;
  }
  encode_again(block, block->bits, room);
  FOR_EACH_BELOW(variable, block->is.workspaces.variables) {
    const uchar bit = block->word[variable];
    if (is_certain) block->posteriors[variable] = bit != 0 ? -CERTAIN_LLR : CERTAIN_LLR;
    if (selection == SELECTS_VARIABLES) block->unpacked[block->is.first_variable + variable] = bit;
    if (selection != SELECTS_SENT) continue;
    FOR_EACH_TAKEN(taken, block, variable) {
      block->unpacked[block->is.first_sent + sent_index(block, taken)] = bit;
    }
  }
}

COMMON void write_soft_output(const struct Block* block, LOCAL struct NoRoom* room) {
  (void)room;
  const struct BlockState state = *block->state;
  const float output_gain = state.passed != 0 ? 1 : state.output_gain;
  const float factor = state.factor * (state.passed != 0 ? state.output_gain : 1);
  const uint variables = block->is.workspaces.variables;
  FOR_EACH_BELOW(variable, block->arrays.soft ? variables : 0) {
    block->arrays.soft[(size_t)block->is.first_variable + variable] =
        soft_output_of(block->posteriors[variable], output_gain);
  }
  // Padding is known to be 0.
  FOR_EACH_BELOW(i, block->is.has_padding != 0 && block->arrays.extrinsic ? block->is.sent : 0) {
    block->arrays.extrinsic[block->is.first_sent + i] = CERTAIN_LLR;
  }
  wait_for_group();
  FOR_EACH_BELOW(variable, block->arrays.extrinsic ? variables : 0) {
    FOR_EACH_TAKEN(taken, block, variable) {
      const uint sent = sent_index(block, taken);
      const float value = input_value(block->encoding, block->values, sent);
      block->arrays.extrinsic[block->is.first_sent + sent] = soft_output_of(
          block->posteriors[variable] - bounded_llr(value * state.input_gain * factor),
          output_gain);
    }
  }
}

COMMON_END
