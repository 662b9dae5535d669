// Whether the input bears out the word that a turbo block has settled on.
#pragma once

#include "stages/encoding.h"
#include "stages/recovery.h"

COMMON_BEGIN

// A short turbo block can settle on pure noise. So without a CRC, the word that it settles on must
// be likelier to have given the input than noise is, by a factor that pays for having chosen it
// among 2^k. The logarithm of that factor is added up for three scales of the LLRs.
#define EVIDENCE_SCALES 3
#define EVIDENCE_IN_A_BIT 256
// In bits. Noise then passes about once in 4000 of the shortest blocks.
#define EVIDENCE_MARGIN 9

// log2(2 P(bit | LLR)) for the LLR of the word's own bit.
COMMON int evidence_of(float llr, int scale) {
  const float scaled = llr * (scale == 0 ? 0.25f : scale == 1 ? 1.0f : 3.0f);
  // log2(1 + exp -x) is within 0.03 of this to the fourth.
  const float root = greater(1 - fabs(scaled) * (1 / 5.5f), 0);
  const float against = lesser(greater(scaled * 1.442695f, -64), 0);
  return (int)(EVIDENCE_IN_A_BIT * (1 - root * root * (root * root) + against) + 32768.5f) - 32768;
}

struct EvidenceRoom {
  struct EncoderRoom encoder;
  // Signed numbers, which atomics add up modulo 2^32.
  uint totals[EVIDENCE_SCALES];
};

COMMON void add_evidence(int* totals, float llr, uint bit) {
  UNROLLED
  for (int scale = 0; scale < EVIDENCE_SCALES; ++scale)
    totals[scale] += evidence_of(bit != 0 ? -llr : llr, scale);
}

COMMON void require_evidence(const struct Block* block, LOCAL struct EvidenceRoom* room) {
  GLOBAL struct BlockState* const state = block->state;
  if (state->unsatisfied != 0) return;
  FOR_EACH_BELOW(scale, EVIDENCE_SCALES) room->totals[scale] = 0;
  encode_again(block, block->bits, &room->encoder);
  const uint variables = block->is.workspaces.variables;
  const bool has_llrs = (GLOBAL void*)block->llrs != block->word;
  int own[EVIDENCE_SCALES] = {0};
  FOR_EACH_BELOW(i, has_llrs ? variables : 0) add_evidence(own, block->llrs[i], block->word[i]);
  FOR_EACH_BELOW(i, has_llrs ? 0 : variables) {
    uint nans = 0;
    const float sum =
        block->harq_sums ? block->harq_sums[i] : with_input(block, i, 0, state->input_gain, &nans);
    add_evidence(own, is_known_zero(block, i) ? CERTAIN_LLR : sum * state->factor, block->word[i]);
  }
  for (int scale = 0; scale < EVIDENCE_SCALES; ++scale)
    atomic_add(&room->totals[scale], (uint)own[scale]);
  wait_for_group();
  const int best = max(max((int)room->totals[0], (int)room->totals[1]), (int)room->totals[2]);
  // A filler takes away one unknown bit, and fixes two variables.
  const uint needed = block->is.workspaces.k + block->is.fillers + EVIDENCE_MARGIN;
  if (is_first_in_group() && best < (int)needed * EVIDENCE_IN_A_BIT) state->unsatisfied = 1;
}

COMMON_END
