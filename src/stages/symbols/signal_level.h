// Finds a frame's gain and noise from its symbols.
#pragma once

#include "stages/symbols/level_search.h"

// The most threads in the group that takes a frame.
#if SYMBOL_LANES == 1
#define LEVEL_THREADS 256
#else
#define LEVEL_THREADS 1
#endif

COMMON_BEGIN

// With this many symbols, the estimate's own error costs under 0.03 dB.
#define LEVEL_SAMPLE 2048

struct LevelRoom {
  float sums[LEVEL_SUMS][LEVEL_THREADS];
};

struct LaneSums {
  float of[LEVEL_SUMS][SYMBOL_LANES];
};

COMMON float symbols_in(const struct Observations* seen, uint lane) {
  return (seen->re_weight[lane] != 0 ? 0.5f : 0) + (seen->im_weight[lane] != 0 ? 0.5f : 0);
}

COMMON float power_of(const struct Observations* seen, uint lane) {
  return seen->re[lane] * seen->re[lane] + seen->im[lane] * seen->im[lane];
}

COMMON void add_power(bool as_logarithm, const struct Observations* seen, struct LaneSums* sums) {
  FOR_EACH_LANE(lane) {
    const float count = power_of(seen, lane) > 1e-37f || !as_logarithm ? symbols_in(seen, lane) : 0;
    const float weighted = seen->re_weight[lane] * seen->re[lane] * seen->re[lane] +
                           seen->im_weight[lane] * seen->im[lane] * seen->im[lane];
    const float logarithm = count * quick_log(greater(power_of(seen, lane), 1e-37f));
    sums->of[SUM_OF_SYMBOLS][lane] += count;
    sums->of[SUM_OF_POWER][lane] += as_logarithm ? logarithm : weighted;
    sums->of[SUM_OF_WEIGHTS][lane] += (seen->re_weight[lane] + seen->im_weight[lane]) / 2;
  }
}

// The sums come from the mean and the variance, over the points that may have been sent, of two
// things: the cost, and how fast it falls as the gain rises.
COMMON void add_likelihood(const struct DemapFacts* facts, const struct SymbolFrame* frame,
                           const struct Observations* seen, struct LaneSums* sums) {
  float least[SYMBOL_LANES];
  find_least_costs(facts, frame, seen, least);
  struct LaneSums own = {{{0}}};
  for (uint label = 0; label < 1U << bits_of_an_observation(facts->mapping); ++label) {
    const struct SignalPoint point = frame->candidates[label];
    FOR_EACH_LANE(lane) {
      const float re = 2 * seen->re_weight[lane] * point.re;
      const float im = 2 * seen->im_weight[lane] * point.im;
      const float fall = re * (seen->re[lane] - point.re) + im * (seen->im[lane] - point.im);
      const float excess = cost_of(seen, lane, point) - least[lane];
      const float odds = odds_at(excess, 0);
      own.of[SUM_OF_LIKELIHOOD][lane] += odds;
      own.of[SUM_OF_GAIN_SLOPE][lane] += odds * fall;
      own.of[SUM_OF_NOISE_SLOPE][lane] += odds * excess;
      own.of[SUM_OF_GAIN_CURVATURE][lane] += odds * (re * point.re + im * point.im);
      own.of[SUM_OF_GAIN_DOUBT][lane] += odds * fall * fall;
      own.of[SUM_OF_NOISE_DOUBT][lane] += odds * excess * excess;
      own.of[SUM_OF_JOINT_DOUBT][lane] += odds * excess * fall;
    }
  }
  FOR_EACH_LANE(lane) {
    const float count = symbols_in(seen, lane);
    const float share = 1 / own.of[SUM_OF_LIKELIHOOD][lane];
    const float fall = own.of[SUM_OF_GAIN_SLOPE][lane] * share;
    const float excess = own.of[SUM_OF_NOISE_SLOPE][lane] * share;
    const float likelihood = -quick_log(share) - least[lane];
    sums->of[SUM_OF_SYMBOLS][lane] += count;
    sums->of[SUM_OF_LIKELIHOOD][lane] += count != 0 ? likelihood : 0;
    sums->of[SUM_OF_GAIN_SLOPE][lane] += fall;
    sums->of[SUM_OF_NOISE_SLOPE][lane] += least[lane] + excess - count;
    sums->of[SUM_OF_GAIN_CURVATURE][lane] += own.of[SUM_OF_GAIN_CURVATURE][lane] * share;
    sums->of[SUM_OF_GAIN_DOUBT][lane] += own.of[SUM_OF_GAIN_DOUBT][lane] * share - fall * fall;
    sums->of[SUM_OF_NOISE_DOUBT][lane] +=
        own.of[SUM_OF_NOISE_DOUBT][lane] * share - excess * excess;
    sums->of[SUM_OF_JOINT_DOUBT][lane] += own.of[SUM_OF_JOINT_DOUBT][lane] * share - excess * fall;
  }
}

// Leaves the thread's sums in the room. The sample is spread evenly over the frame.
COMMON void pass_over_sample(const struct DemapFacts* facts, const struct SymbolFrame* frame,
                             const struct LevelSearch* search, LOCAL struct LevelRoom* room) {
  const uint phase = search->phase;
  const float most_power = search->most_power;
  const uint size = min(facts->symbols, (uint)LEVEL_SAMPLE);
  const float spacing = (float)facts->symbols / (float)size;
  const uint axes = facts->mapping.axes;
  struct LaneSums sums = {{{0}}};
  FOR_EACH_BELOW(part, (size + SYMBOL_LANES - 1) / SYMBOL_LANES * axes) {
    struct LaneSymbols symbols;
    FOR_EACH_LANE(lane) {
      symbols.of[lane] =
          (uint)(int)(((float)(int)(part / axes * SYMBOL_LANES + lane) + 0.5f) * spacing);
    }
    struct Observations seen;
    observe(facts, frame, &symbols, part % axes, &seen);
    FOR_EACH_LANE(lane) {
      const bool is_outlier = power_of(&seen, lane) > most_power;
      seen.re_weight[lane] = is_outlier ? 0 : seen.re_weight[lane];
      seen.im_weight[lane] = is_outlier ? 0 : seen.im_weight[lane];
    }
    if (phase == FINDING_OUTLIERS || phase == FINDING_POWER) {
      add_power(phase == FINDING_OUTLIERS, &seen, &sums);
    } else {
      normalise(search->trial, &seen);
      add_likelihood(facts, frame, &seen, &sums);
    }
  }
  UNROLLED for (uint sum = 0; sum < LEVEL_SUMS; ++sum) {
    float total = 0;
    FOR_EACH_LANE(lane) total += sums.of[sum][lane];
    room->sums[sum][get_local_id(0)] = total;
  }
}

// The whole group calls this. Each thread follows the search, from the same sums.
COMMON struct SignalLevel find_signal_level(const struct DemapFacts* facts,
                                            const struct SymbolFrame* frame,
                                            LOCAL struct LevelRoom* room) {
  // The threads' sums are added in a fixed order: first into this many, and then into one.
  const uint columns = min((uint)get_local_size(0), 16U);
  struct LevelSearch search = begin_level_search(facts);
  while (search.phase != LEVEL_FOUND) {
    pass_over_sample(facts, frame, &search, room);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_EACH_BELOW(i, LEVEL_SUMS * columns) {
      LOCAL float* const row = room->sums[i / columns];
      for (uint other = i % columns + columns; other < get_local_size(0); other += columns)
        row[i % columns] += row[other];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float sums[LEVEL_SUMS] = {0};
    for (uint column = 0; column < columns; ++column) {
      UNROLLED for (uint sum = 0; sum < LEVEL_SUMS; ++sum) sums[sum] += room->sums[sum][column];
    }
    if (search.phase >= FITTING_BOTH)
      sums[SUM_OF_LIKELIHOOD] -=
          sums[SUM_OF_SYMBOLS] * log(search.trial.noise / search.least_noise);
    advance_level_search(facts, &search, sums);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return search.trial;
}

COMMON_END
