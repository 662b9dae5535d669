// Whether a frame holds no signal.
#pragma once

#include "stages/scale_fit.h"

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

COMMON_END
