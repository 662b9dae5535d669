// From the caller's values to a block's LLRs: de-interleaving, the given scale, rate recovery, HARQ
// and the fitted scale. Transmissions are added before the fit, so that a weak one stays weak.
#pragma once

#include "stages/block.h"
#include "stages/frame_scale.h"

COMMON_BEGIN

// Makes float LLRs of input that is neither LLRs nor samples, so that later stages need not know
// it.
COMMON void convert_input(const struct Block* block, LOCAL struct NoRoom* room) {
  (void)room;
  FOR_EACH_BELOW(i, block->is.sent) {
    block->converted[i] = input_llr(&block->arrays.input, block->is.first_sent + i);
  }
}

// The first of the bits taken from the buffer to come from `place`. There is another in each lap.
// For a place outside the buffer, it is past all of them.
COMMON uint first_taken_from(uint place, uint start, uint buffer_size) {
  if (place >= buffer_size) return 1U << 31;
  return place < start ? place + buffer_size - start : place - start;
}

COMMON uint first_taken(const struct Block* block, uint variable) {
  const struct Segment* const is = &block->is;
  const uint k = is->workspaces.k;
  const uint place = block->places            ? block->places[variable]
                     : variable >= k          ? variable - is->gap - is->first_in_buffer
                     : variable + is->gap < k ? variable - is->first_in_buffer
                                              : ~0U;
  return first_taken_from(place, is->start, is->buffer_size);
}

// Goes through the bits taken from the buffer that carry a variable.
#define FOR_EACH_TAKEN(taken, block, variable)                                \
  for (uint taken = first_taken(block, variable); (taken) < (block)->is.sent; \
       (taken) += (block)->is.buffer_size)

// Where the interleaver puts a bit among the block's sent ones.
COMMON uint sent_index(const struct Block* block, uint taken) {
  if (block->is.columns == 1) return taken;
  const uint rows = block->is.sent / block->is.columns;
  return taken % rows * block->is.columns + taken / rows;
}

// Adds what this transmission has for the variable, times its `input_gain`. Fillers get 0.
COMMON float with_input(const struct Block* block, uint variable, float sum, float gain,
                        uint* nans) {
  FOR_EACH_TAKEN(taken, block, variable) {
    const float value =
        input_value(block->encoding, block->values, sent_index(block, taken)) * gain;
    *nans += isnan(value) ? 1 : 0;
    sum += bounded_sum(value);
  }
  return is_known_zero(block, variable) ? 0 : bounded_sum(sum);
}

COMMON bool passed_earlier(const struct Block* block) {
  return block->job.has_earlier != 0 && block->harq_passed[block->is.first_index] != 0;
}

// The sums that this transmission is added to. They are null without HARQ, and for a block that has
// passed, whose sums stay as they are.
struct OpenSums {
  GLOBAL float* sums;
  // The same, or null if they count as zeros.
  GLOBAL const float* earlier;
};

COMMON struct OpenSums open_sums(const struct Block* block) {
  GLOBAL float* const sums = passed_earlier(block) ? NO_ARRAY(float) : block->harq_sums;
  const struct OpenSums open = {
      sums, block->job.has_earlier != 0 && block->is.flushes == 0 ? sums : NO_ARRAY(float)};
  return open;
}

// Returns the variable's sum with this transmission, which HARQ keeps.
COMMON float combine(const struct Block* block, const struct OpenSums open, uint variable,
                     float gain, uint* nans) {
  const float sum =
      with_input(block, variable, open.earlier ? open.earlier[variable] : 0, gain, nans);
  if (open.sums) open.sums[variable] = sum;
  return sum;
}

// The whole group calls this. It fits the scale of the sums, without changing them.
COMMON void fit_block(const struct Block* block, float gain, LOCAL struct Fit* fit) {
  const struct FitSizes sizes = block->is.fitted;
  const struct OpenSums unchanged = {NO_ARRAY(float), open_sums(block).earlier};
  if (is_first_in_group()) begin_fit(fit, block->arrays.input.format.scaling, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  while (fit->is_done == 0) {
    NOT_UNROLLED
    FOR_EACH_BELOW(i, sample_runs(sizes.count) * SAMPLE_RUN) {
      const uint start = start_of_run(i / SAMPLE_RUN, sizes.count);
      const uint variable = block->is.first_fitted + min(start + i % SAMPLE_RUN, sizes.count - 1);
      uint nans = 0;
      count_value(fit, sizes, start, fit->window, combine(block, unchanged, variable, gain, &nans));
    }
    advance_together(fit, &block->arrays.input, sizes);
  }
}

COMMON void recall_bits(const struct Block* block) {
  FOR_EACH_BELOW(byte, bytes_of_bits(block)) block->bits[byte] = block->harq_bits[byte];
}

// The whole group calls this, and must wait before it uses the state. The arguments are as in
// BlockState.
COMMON void begin_block(const struct Block* block, float gain, float factor, float output_gain) {
  const bool has_passed = passed_earlier(block);
  bool repeats = has_passed;
  for (uint i = 0; repeats && i < block->job.frame.blocks; ++i)
    repeats = block->harq_passed[i] != 0;
  const bool passed = has_passed && !repeats;
  if (passed) recall_bits(block);
  const struct BlockState state = {1, gain,   factor,      output_gain, block->is.fillers,
                                   0, passed, repeats,     0,           0,
                                   0, 0,      {0, 0, 0, 0}};
  if (is_first_in_group()) *block->state = state;
}

// The CPU's and CUDA's fast kernels have this stage's loop in their own formats.
COMMON void recover(const struct Block* block, LOCAL struct Fit* fit) {
  const float gain = input_gain(block->arrays.input);
  fit_block(block, gain, fit);
  const float factor = fit->gain;
  begin_block(block, gain, factor, fit->output_gain);
  wait_for_group();
  const struct OpenSums open = open_sums(block);
  uint nans = 0;
  FOR_EACH_BELOW(variable, block->is.workspaces.variables) {
    const float sum = combine(block, open, variable, gain, &nans);
    block->llrs[variable] =
        is_known_zero(block, variable) ? CERTAIN_LLR : bounded_llr(sum * factor);
  }
  if (nans != 0) atomic_add(&block->state->nans, nans);
}

COMMON_END
