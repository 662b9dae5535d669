// Whether the input bears out the word that a turbo block has settled on. This one text serves the
// host, CUDA and OpenCL.
#ifndef PARIFOLD_EVIDENCE_H
#define PARIFOLD_EVIDENCE_H

#ifdef __cplusplus
#include "core/common_c.h"
#endif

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

// `needed` counts the block's unknown bits, and its variables that are fixed.
COMMON bool beats_noise(int evidence, uint needed) {
  return evidence >= (int)(needed + EVIDENCE_MARGIN) * EVIDENCE_IN_A_BIT;
}

COMMON_END

#endif
