// Whether the input bears out an `ok` that the decoder's own test would give. This one text serves
// the host, CUDA and OpenCL.
#ifndef PARIFOLD_EVIDENCE_H
#define PARIFOLD_EVIDENCE_H

#ifdef __cplusplus
#include "plan/scale_fit.h"
#endif

COMMON_BEGIN

// Values that lean to one sign decode to zeros, and zeros pass every check and CRC. Two kinds of
// input lean that way without a signal: weak noise that was rounded down to whole numbers, and hard
// bits or probabilities that were given as LLRs. Such a frame is silence, and gets a gain of 0.
//
// The search takes a frame's runs in a scattered order, and a real signal ends it within a few.
struct SilenceSearch {
  float least;
  float largest;
  uint is_whole;
  // These leave out runs of nothing but zeros, which are bits that were not sent.
  float count;
  float zeros;
  float ones;
  float minus_ones;
  float sum;
  float squares;
};

COMMON struct SilenceSearch begin_silence_search(void) {
  const struct SilenceSearch search = {LARGEST_SUM, -LARGEST_SUM, 1, 0, 0, 0, 0, 0, 0};
  return search;
}

COMMON uint silence_search_runs(uint count) {
  return runs_in(count) < MOST_SAMPLE_RUNS ? runs_in(count) : MOST_SAMPLE_RUNS;
}

COMMON uint start_of_scattered_run(uint run, uint count) {
  if (runs_in(count) <= MOST_SAMPLE_RUNS) return run * SAMPLE_RUN;
  return (uint)((ulong)(run * GOLDEN_RATIO) * runs_in(count) >> 32) * SAMPLE_RUN;
}

COMMON bool has_one_sign_within_one(const struct SilenceSearch* search) {
  return (search->least >= 0 && search->largest <= 1) ||
         (search->least >= -1 && search->largest <= 0);
}

COMMON bool is_a_few_steps(const struct SilenceSearch* search) {
  return search->is_whole && search->least >= -4 && search->largest <= 4;
}

// Takes the next SAMPLE_RUN values, before any gain. Returns false once the frame is no silence.
COMMON bool search_for_silence(struct SilenceSearch* search, const float* run) {
  const bool is_sent = run[0] != 0 || run[1] != 0 || run[2] != 0 || run[3] != 0;
  UNROLLED
  for (int i = 0; i < SAMPLE_RUN; ++i) {
    search->least = lesser(run[i], search->least);
    search->largest = greater(run[i], search->largest);
  }
  if (!has_one_sign_within_one(search) && !is_a_few_steps(search)) return false;
  if (!is_sent) return true;
  UNROLLED
  for (int i = 0; i < SAMPLE_RUN; ++i) {
    const float value = bounded_sum(run[i]);
    search->is_whole &= value == (float)(int)value ? 1 : 0;
    search->zeros += value == 0 ? 1.0f : 0.0f;
    search->ones += value == 1 ? 1.0f : 0.0f;
    search->minus_ones += value == -1 ? 1.0f : 0.0f;
    search->sum += value;
    search->squares += value * value;
  }
  search->count += SAMPLE_RUN;
  if (has_one_sign_within_one(search))
    return search->least != search->largest || search->count < 32;
  return is_a_few_steps(search) && 5 * search->zeros + 16 >= search->count &&
         fabs(search->sum) + 3 * sqrt(search->squares) >= 0.3f * search->count;
}

// For a search that went through all its runs.
COMMON bool is_silence(const struct SilenceSearch* search) {
  if (has_one_sign_within_one(search)) {
    // A word of zeros at a small scale has one sign too, but it keeps away from 0 or from 1.
    const float largest = greater(search->largest, -search->least);
    const float least = lesser(fabs(search->least), fabs(search->largest));
    return search->zeros >= 8 || (!search->is_whole && largest > 0.5f && 16 * least < largest);
  }
  // Rounding down centres noise between 0 and the next number, which are then equally frequent.
  const float lean = fabs(search->sum);
  const float deviation = sqrt(search->squares);
  return lean >= 4.5f * deviation && lean >= 0.35f * search->count - 2 * deviation &&
         lean <= 0.6f * search->count + 2 * deviation &&
         3 * search->zeros + 8 * deviation >= 2 * greater(search->ones, search->minus_ones);
}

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

// How values compare with a word. Those that are 0 do not count.
struct Signs {
  int count;
  int levels;
  // The same two of the values whose sign is not the word's.
  int wrong;
  int wrong_levels;
};

COMMON void count_sign(struct Signs* signs, float value, uint bit) {
  if (!is_counted(value)) return;
  const int is_wrong = (value < 0) != (bit != 0) ? 1 : 0;
  signs->count += 1;
  signs->levels += level_for(value);
  signs->wrong += is_wrong;
  signs->wrong_levels += is_wrong * level_for(value);
}

// When every block of a frame has passed, the transport block's CRC cannot tell whether a further
// transmission belongs to it. That transmission is then decoded alone. If it fails, it is compared
// with the stored word. A GPU adds up its threads' agreements as arrays of AGREEMENT_INTS.
#define AGREEMENT_INTS 12
struct Agreement {
  struct Signs all;
  // A payload that resembles the stored one still has other parity bits.
  struct Signs parity;
  // Of the earlier transmissions' sums.
  struct Signs earlier;
};

COMMON void compare_with_word(struct Agreement* agreement, float value, float earlier, uint bit,
                              bool is_parity) {
  count_sign(&agreement->all, value, bit);
  count_sign(&agreement->parity, is_parity ? value : 0, bit);
  count_sign(&agreement->earlier, earlier, bit);
}

// A fade or silence says nothing of the word either, but stays below this level. At any SNR, true
// LLRs of the wrong sign are a little under 1, so they show what is weak at the receiver's scale.
COMMON float faint_level(const struct Signs earlier) {
  const float level = (float)earlier.levels / (float)earlier.count;
  if (earlier.wrong < 8) return level - 8;
  return lesser((float)earlier.wrong_levels / (float)earlier.wrong, level - 4);
}

COMMON bool are_unrelated(const struct Signs signs, float faint) {
  const float count = (float)signs.count;
  return (float)signs.levels >= faint * count &&
         count - 2 * (float)signs.wrong < greater(count / 5, 3 * sqrt(count));
}

COMMON bool contradicts(const struct Agreement agreement) {
  if (agreement.all.count == 0 || agreement.earlier.count == 0) return false;
  const float faint = faint_level(agreement.earlier);
  return are_unrelated(agreement.all, faint) ||
         (agreement.parity.count >= 200 && are_unrelated(agreement.parity, faint));
}

COMMON_END

#endif
