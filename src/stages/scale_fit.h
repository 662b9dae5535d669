// The factor that turns a frame's values into the LLRs that a kernel works on. A device adds only
// the loop that counts a sample into a `Fit`.
#pragma once

#include "plan/scaling.h"

COMMON_BEGIN

// A sample is made of runs of neighbouring values, which cost no more to load than single ones.
#define SAMPLE_RUN 4
#define MOST_SAMPLE_RUNS 256

// Multiples of this, as fractions of 2^32, spread evenly and follow no period of a modulation.
#define GOLDEN_RATIO 0x9E3779B9u

COMMON uint runs_in(uint count) { return (count + SAMPLE_RUN - 1) / SAMPLE_RUN; }

COMMON uint log2_of_sample_runs(uint count) { return count < 2048 ? 6 : count < 8192 ? 7 : 8; }

COMMON uint sample_runs(uint count) {
  const uint most = 1U << log2_of_sample_runs(count);
  return runs_in(count) < most ? runs_in(count) : most;
}

// The first value of a run. Each run comes from its own equal part of the `count` values, in order,
// and the last one may reach past their end.
COMMON uint start_of_run(uint run, uint count) {
  const uint bits = log2_of_sample_runs(count);
  if (runs_in(count) <= 1U << bits) return run * SAMPLE_RUN;
  const uint fraction = run << (32 - bits) | run * GOLDEN_RATIO >> bits;
  return (uint)((ulong)fraction * runs_in(count) >> 32) * SAMPLE_RUN;
}

COMMON int level_for(float value) {
  return (int)(((as_uint(value) & 0x7FFFFFFFu) + 0x200000) >> 22);
}

COMMON float magnitude_for(float level) { return as_float((uint)(level * 0x1p22f)); }

COMMON bool is_counted(float value) { return fabs(value) > 1e-30f; }

COMMON int bin_for(float value, int window) {
  const int level = level_for(value);
  const int bin = level < window ? 0 : level - window;
  return level >= KNOWN_LEVEL ? KNOWN_BIN : bin < TOP_BIN ? bin : TOP_BIN;
}

// The search is for the pivot: the bin whose values become LLRs of 2. Its window must hold the bins
// that have some information but not all.
#define PIVOT_LLR 1.97f
#define LOWEST_PIVOT 10
#define HIGHEST_PIVOT 25
#define WINDOW_MOVE 14

// The sum of 1 - h2(1 / (1 + exp |L|)) over a sample, in bits. `reach` says how many of its values
// reach each bin. The `left_out` strongest of them do not count.
COMMON float information_at(LOCAL const uint* reach, uint left_out, int pivot) {
  // What an LLR gains by reaching 1/16, and each half octave above that, in 4096ths of a bit.
  const uint gains[16] = {3, 3, 6, 11, 23, 45, 88, 168, 309, 520, 761, 887, 740, 395, 119, 18};
  LOCAL const uint* const counts = reach + (pivot - LOWEST_PIVOT);
  uint total = 0;
  VECTORISED
  for (int i = 0; i < 16; ++i) total += gains[i] * (counts[i] > left_out ? counts[i] : left_out);
  return (float)(int)total / 4096 - (float)(int)left_out;
}

COMMON int rounded_up(float value) { return (int)ceil(value); }

// Lowers the pivot until the sample has the wanted information. Returns 0 if the window is too
// high.
COMMON float lowered_pivot(LOCAL const uint* reach, uint left_out, float wanted, float pivot) {
  int bin = rounded_up(pivot);
  float less = information_at(reach, left_out, bin);
  if (less >= wanted) return pivot;
  for (; bin > LOWEST_PIVOT; --bin) {
    const float more = information_at(reach, left_out, bin - 1);
    if (more >= wanted) return lesser(pivot, (float)bin - (wanted - less) / (more - less));
    less = more;
  }
  return 0;
}

// The highest bin that `rank` values reach.
COMMON int bin_of_rank(LOCAL const uint* reach, float rank) {
  const int whole_rank = rounded_up(rank);
  int bin = 0;
  UNROLLED
  for (int step = FIT_BINS / 2; step != 0; step /= 2)
    bin += (int)reach[bin + step] >= whole_rank ? step : 0;
  return bin;
}

COMMON void move_window(LOCAL struct Fit* fit, int window) {
  fit->window = window;
  fit->is_done = 0;
}

// `gain` is the given one, or 1 if the values already have it. Until the fit `is_done`, the caller
// sets how many values reach each bin, and calls `search_fit`.
COMMON void begin_search(LOCAL struct Fit* fit, const struct Scaling scaling, float gain) {
  const bool is_believed = scaling.mode == SCALE_BELIEVED;
  move_window(fit, is_believed ? level_for(scaling.strongest / gain)
                               : level_for(scaling.usual_magnitude) - FIT_BINS / 2);
  fit->has_descended = 0;
  fit->is_done = scaling.mode == SCALE_READY || !is_counted(gain) || fabs(gain) > LARGEST_SUM;
  fit->gain = gain;
  fit->output_gain = 1;
  fit->magnitude = 0;
}

// A kernel's messages are bounded, so they cannot overturn a wrong value among very strong ones.
// Scaling such a frame down loses nothing, as every rule then acts like min-sum. Known bits among
// ordinary values must not cause that, so nearly all the values have to be strong.
COMMON void limit_strength(LOCAL struct Fit* fit, const struct Scaling scaling) {
  LOCAL const uint* const reach = fit->counts[1];
  const uint finite = reach[0] - reach[KNOWN_BIN];
  const int bin = bin_of_rank(reach, (float)reach[0] - (float)finite / 16);
  if (finite == 0) return;
  if (bin == TOP_BIN) {
    move_window(fit, fit->window + TOP_BIN - 2);
    return;
  }
  const int octaves = (fit->window + bin - level_for(scaling.strongest / fit->gain)) / 2;
  fit->output_gain = as_float((uint)(127 + (octaves < 127 ? octaves : 127)) << 23);
  fit->gain /= fit->output_gain;
}

COMMON float values_in_sample(const struct FitSizes sizes) {
  return (float)(sample_runs(sizes.count) * SAMPLE_RUN);
}

// The share of the sent values that were not erased. A zero is an erasure or was never sent. Rate
// matching sends the message first, so its zeros tell the two apart. Where its place is not known,
// all zeros count as never sent.
COMMON float share_not_erased(LOCAL const struct Fit* fit, const struct FitSizes sizes) {
  const float sampled = values_in_sample(sizes);
  // A sample may have one run of the message fewer than its share.
  const float of_message = sampled * (float)sizes.message / (float)sizes.count - SAMPLE_RUN;
  if ((float)fit->counts[0][0] >= of_message) return 1;
  return greater((float)fit->counts[0][0] / of_message, (float)fit->counts[1][0] / sampled);
}

// What a value that is not zero must carry, at the `rate` of those values. They must also make up
// the margin of the erased ones.
COMMON float information_needed(float rate, float margin, float not_erased) {
  const float without_erasures = rate + margin * rate * (1 - rate);
  const float with_erasures = rate + margin * rate * (1 - rate * not_erased);
  return greater(without_erasures, lesser(with_erasures, 0.98f));
}

// Receivers also mark an erasure with a tiny LLR, and raising those would only add noise. So the
// lowest bin counts as zeros if the given scale puts it below 0.014, with a gap above it. That
// scale must also make ordinary LLRs, from 1.2 to 56, of as many values as the frame has bits.
COMMON void drop_tiny_values(LOCAL struct Fit* fit, const struct FitSizes sizes) {
  LOCAL uint* const all = fit->counts[1];
  if (all[0] - all[1] <= 32 * (all[1] - all[3])) return;
  const int given = level_for(PIVOT_LLR / fit->gain) - fit->window;
  if (given < 15 || given + 10 > TOP_BIN) return;
  const float ordinary = (float)(all[given - 1] - all[given + 10]);
  if (ordinary * (float)sizes.count < (float)sizes.k * values_in_sample(sizes)) return;
  all[0] = all[1];
  fit->counts[0][0] = fit->counts[0][1];
}

// The scale matters only where a frame is hard to decode. There, its values hold a little more
// information than its k bits, whatever the modulation and the fading. A mean magnitude says less,
// as strong values rule it.
COMMON float find_pivot(LOCAL struct Fit* fit, const struct Scaling scaling,
                        const struct FitSizes sizes) {
  LOCAL const uint* const all = fit->counts[1];
  LOCAL const uint* const message = fit->counts[0];
  const float counted = (float)all[0];
  const float sent = counted / values_in_sample(sizes) * (float)(runs_in(sizes.count) * SAMPLE_RUN);
  const float rate = lesser(greater((float)sizes.k / sent, 0.01f), 0.97f);
  const float not_erased = share_not_erased(fit, sizes);
  const float information = information_needed(rate, scaling.margin, not_erased);
  const float wanted = information * counted;
  const int start = bin_of_rank(all, wanted) + (rate < 0.25f ? 5 : 2);
  if (start < LOWEST_PIVOT) return 0;
  float pivot =
      lowered_pivot(all, 0, wanted, (float)(start < HIGHEST_PIVOT ? start : HIGHEST_PIVOT));
  if (pivot == HIGHEST_PIVOT && !fit->has_descended && (float)all[KNOWN_BIN] < wanted)
    return FIT_BINS;
  const float first_pivot = pivot;

  // Known bits, or the parity of a strong retransmission, can hold that much information alone and
  // still not decode. So the other values, and the message bits, each keep some of their own.
  const float least = lesser(0.45f * information, 0.25f);
  const uint strong = all[(int)(pivot + 2.5f)];
  if (pivot != 0 && 16 * (all[0] - strong) >= all[0])
    pivot = lowered_pivot(all, strong, least * (float)(all[0] - strong), pivot);
  if (pivot != 0 && 16 * message[0] >= all[0])
    pivot = lowered_pivot(message, 0, lesser(0.6f * information, 0.25f) * (float)message[0], pivot);
  // A sample may miss some erasures. Where each value must carry nearly a bit, the scale would then
  // be too small at any SNR.
  pivot -= 2 * (1 - not_erased) * information * information;
  // What they were raised above must stay stronger than they are.
  fit->magnitude =
      (1.6f + 2.6f * information * information) * lesser(1 + (first_pivot - pivot) / 2, 3);
  return pivot;
}

// Samples of a known deviation lack only their amplitude, which their median gives. Returns the
// factor for them, and sets what soft output gets back if that had to be limited.
COMMON float factor_for_samples(LOCAL struct Fit* fit, const struct Scaling scaling, float sigma) {
  LOCAL const uint* const reach = fit->counts[1];
  const float half_count = (float)reach[0] / 2;
  const int bin = bin_of_rank(reach, half_count);
  if (bin >= TOP_BIN) return 0;
  const float within = ((float)reach[bin] - half_count) / (float)(reach[bin] - reach[bin + 1]);
  const float mean = 2 / (sigma * sigma);
  const float median = sqrt(mean * (mean + 0.91f / (1 + mean)));
  fit->output_gain = greater(median / scaling.strongest, 1);
  return median / fit->output_gain / magnitude_for((float)(fit->window + bin) + within - 0.5f);
}

// `sigma` is that of samples, or 0.
COMMON void search_fit(LOCAL struct Fit* fit, const struct Scaling scaling,
                       const struct FitSizes sizes, float sigma) {
  fit->is_done = 1;
  if (fit->counts[1][0] == fit->counts[1][KNOWN_BIN]) return;
  if (scaling.mode == SCALE_BELIEVED) {
    limit_strength(fit, scaling);
    return;
  }
  if (scaling.mode == SCALE_FITTED) drop_tiny_values(fit, sizes);
  const float pivot = find_pivot(fit, scaling, sizes);
  if (pivot < LOWEST_PIVOT || pivot > HIGHEST_PIVOT) {
    fit->has_descended |= pivot < LOWEST_PIVOT ? 1 : 0;
    move_window(fit, fit->window + (pivot < LOWEST_PIVOT ? -WINDOW_MOVE : WINDOW_MOVE));
    return;
  }
  float factor = PIVOT_LLR / magnitude_for((float)fit->window + pivot);
  if (scaling.mode == SCALE_FITTED) fit->output_gain = fabs(fit->gain) / factor;
  if (scaling.mode == SCALE_UNKNOWN && sigma != 0) {
    // Repetition and HARQ add samples up, which makes them stronger than their sigma says.
    const float more = greater(factor_for_samples(fit, scaling, sigma) / factor, 1);
    factor *= more;
    fit->magnitude *= more;
  }
  fit->gain = fit->gain < 0 ? -factor : factor;
}

COMMON void clear_counts(LOCAL struct Fit* fit) {
  UNROLLED
  for (int bin = 0; bin < FIT_BINS; ++bin) fit->counts[0][bin] = fit->counts[1][bin] = 0;
}

// A GPU calls the next two in place of `begin_search` and `search_fit`. Between them, it adds each
// value to its own bin alone: a message bit in the first row, and any other in the second.
COMMON void begin_fit(LOCAL struct Fit* fit, const struct Scaling scaling, float gain) {
  begin_search(fit, scaling, gain);
  clear_counts(fit);
}

COMMON void advance_fit(LOCAL struct Fit* fit, const struct Scaling scaling,
                        const struct FitSizes sizes, float sigma) {
  uint of_message = 0;
  uint of_others = 0;
  UNROLLED
  for (int bin = FIT_BINS - 1; bin >= 0; --bin) {
    of_message += fit->counts[0][bin];
    of_others += fit->counts[1][bin];
    fit->counts[0][bin] = of_message;
    fit->counts[1][bin] = of_message + of_others;
  }
  search_fit(fit, scaling, sizes, sigma);
  if (!fit->is_done) clear_counts(fit);
}

COMMON_END
