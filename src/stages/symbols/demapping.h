// From symbols to the exact LLRs of their bits.
#pragma once

#include "stages/symbols/observations.h"

COMMON_BEGIN

// For each bit of the label, from its lowest on.
struct LabelLlrs {
  float of[MOST_SYMBOL_BITS][SYMBOL_LANES];
};

COMMON float either_of(bool max_log, float a, float b) { return max_log ? greater(a, b) : a + b; }

// Four points at a time, so that each higher bit needs only one addition for all four. Max-log
// LLRs come from the largest odds in place of their sum.
COMMON void weigh_labels(bool max_log, const struct DemapFacts* facts,
                         const struct SymbolFrame* frame, const struct Observations* seen,
                         struct LabelLlrs* llrs) {
  const uint bits = bits_of_an_observation(facts->mapping);
  float least[SYMBOL_LANES];
  find_least_costs(facts, frame, seen, least);
  struct LabelLlrs zeros;
  struct LabelLlrs ones;
  UNROLLED for (uint bit = 0; bit < MOST_SYMBOL_BITS; ++bit) {
    if (bit < bits) FOR_EACH_LANE(lane) zeros.of[bit][lane] = ones.of[bit][lane] = 0;
  }
  for (uint label = 0; label < 1U << bits; label += 4) {
    struct SignalPoint points[4];
    UNROLLED for (uint i = 0; i < 4; ++i) points[i] = frame->candidates[label + i];
    float all[SYMBOL_LANES];
    FOR_EACH_LANE(lane) {
      float odds[4];
      UNROLLED for (uint i = 0; i < 4; ++i) odds[i] =
          odds_at(cost_of(seen, lane, points[i]), least[lane]);
      const float lower = either_of(max_log, odds[0], odds[1]);
      const float upper = either_of(max_log, odds[2], odds[3]);
      zeros.of[0][lane] =
          either_of(max_log, zeros.of[0][lane], either_of(max_log, odds[0], odds[2]));
      ones.of[0][lane] = either_of(max_log, ones.of[0][lane], either_of(max_log, odds[1], odds[3]));
      zeros.of[1][lane] = either_of(max_log, zeros.of[1][lane], lower);
      ones.of[1][lane] = either_of(max_log, ones.of[1][lane], upper);
      all[lane] = either_of(max_log, lower, upper);
    }
    UNROLLED for (uint bit = 2; bit < MOST_SYMBOL_BITS; ++bit) {
      if (bit >= bits) break;
      if ((label >> bit & 1) != 0) {
        FOR_EACH_LANE(lane) ones.of[bit][lane] = either_of(max_log, ones.of[bit][lane], all[lane]);
      } else {
        FOR_EACH_LANE(lane)
        zeros.of[bit][lane] = either_of(max_log, zeros.of[bit][lane], all[lane]);
      }
    }
  }
  UNROLLED for (uint bit = 0; bit < MOST_SYMBOL_BITS; ++bit) {
    if (bit >= bits) break;
    FOR_EACH_LANE(lane) llrs->of[bit][lane] = quick_log(zeros.of[bit][lane] / ones.of[bit][lane]);
  }
}

// Writes the LLRs of SYMBOL_LANES symbols from `first` on, among those of their frame.
COMMON void demap_symbols(const struct DemapFacts* facts, const struct SymbolFrame* frame,
                          const struct SignalLevel level, uint first, GLOBAL float* of_frame) {
  const struct Mapping mapping = facts->mapping;
  const uint bits = bits_of_an_observation(mapping);
  const uint sent = facts->sent;
  struct LaneSymbols symbols;
  FOR_EACH_LANE(lane) symbols.of[lane] = first + lane;
  for (uint axis = 0; axis < mapping.axes; ++axis) {
    struct Observations seen;
    observe(facts, frame, &symbols, axis, &seen);
    normalise(level, &seen);
    struct LabelLlrs llrs;
    if (bits == 1) {
      // The difference of the two costs, in a form that keeps a weak symbol's digits.
      const struct SignalPoint zero = frame->candidates[0];
      const struct SignalPoint one = frame->candidates[1];
      FOR_EACH_LANE(lane) {
        llrs.of[0][lane] =
            seen.re_weight[lane] * (zero.re - one.re) * (2 * seen.re[lane] - (zero.re + one.re)) +
            seen.im_weight[lane] * (zero.im - one.im) * (2 * seen.im[lane] - (zero.im + one.im));
      }
    } else if (facts->max_log != 0) {
      weigh_labels(true, facts, frame, &seen, &llrs);
    } else {
      weigh_labels(false, facts, frame, &seen, &llrs);
    }
    UNROLLED for (uint bit = 0; bit < MOST_SYMBOL_BITS; ++bit) {
      if (bit >= bits) break;
      const uint start = first * mapping.bits + (bits - 1 - bit) * mapping.axes + axis;
      const uint lanes = start + (SYMBOL_LANES - 1) * mapping.bits < sent ? SYMBOL_LANES
                         : start < sent ? (sent - start - 1) / mapping.bits + 1
                                        : 0;
      GLOBAL float* to = of_frame + start;
      for (uint lane = 0; lane < lanes && lane < SYMBOL_LANES; ++lane, to += mapping.bits)
        *to = llrs.of[bit][lane] + seen.damage[lane];
    }
  }
}

COMMON_END
