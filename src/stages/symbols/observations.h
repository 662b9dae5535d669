// What demapping and the estimate of the noise both read. An observation is a symbol or, where the
// constellation has two axes, one axis of a symbol.
#pragma once

#include "core/group.h"
#include "plan/demap_facts.h"
#include "plan/input.h"
#include "stages/symbols/elementary.h"

// A thread takes this many observations at a time. A CPU's compiler makes vectors of them.
#if defined(__cplusplus) && !defined(__CUDACC__)
#define SYMBOL_LANES 64
#else
#define SYMBOL_LANES 1
#endif
#define FOR_EACH_LANE(lane) VECTORISED for (uint lane = 0; (lane) < SYMBOL_LANES; ++(lane))

COMMON_BEGIN

// e^-x from x = 0 to 80, and the logarithm. A GPU has instructions for both.
#if defined(__CUDA_ARCH__)
COMMON float decay(float x) { return __expf(-x); }
COMMON float quick_log(float x) { return __logf(x); }
#elif defined(__cplusplus)
COMMON float decay(float x) {
  // Adding this rounds to a whole number, which then stands in the sum's lowest bits.
  const float rounder = 0x1.8p23f;
  const float rounded = rounder - x * 1.44269504f;
  const float r = (rounder - rounded) - x * 1.44269504f;
  const float near_one =
      1 + r * (0.6931242f + r * (0.2402410f + r * (0.0559064f + r * 0.0095828f)));
  return as_float(as_uint(near_one) + (as_uint(rounded) << 23));
}
COMMON float quick_log(float x) { return natural_log(x, 0); }
#else
COMMON float decay(float x) { return native_exp(-x); }
COMMON float quick_log(float x) { return native_log(x); }
#endif

// A weight is 1 over the variance of the complex noise, or 0 where nothing is known.
struct Observations {
  float re[SYMBOL_LANES];
  float im[SYMBOL_LANES];
  float re_weight[SYMBOL_LANES];
  float im_weight[SYMBOL_LANES];
  // NaN for a symbol that is no number, and otherwise 0.
  float damage[SYMBOL_LANES];
};

// The symbol of each lane. A lane past the end has a number past the frame's.
struct LaneSymbols {
  uint of[SYMBOL_LANES];
};

COMMON void read_symbols_as(uint encoding, const struct DemapFacts* facts,
                            GLOBAL const void* values, const struct LaneSymbols* symbols,
                            struct Observations* seen) {
  FOR_EACH_LANE(lane) {
    const size_t symbol = min(symbols->of[lane], facts->symbols - 1);
    seen->re[lane] = input_value(encoding, values, 2 * symbol);
    seen->im[lane] = input_value(encoding, values, 2 * symbol + 1);
  }
}

// A symbol of exactly 0 fills a gap, and so says nothing.
COMMON void read_symbols(const struct DemapFacts* facts, const struct SymbolFrame* frame,
                         const struct LaneSymbols* symbols, struct Observations* seen) {
  switch (facts->encoding) {
    case ENCODING_F32: read_symbols_as(ENCODING_F32, facts, frame->symbols, symbols, seen); break;
    case ENCODING_F16: read_symbols_as(ENCODING_F16, facts, frame->symbols, symbols, seen); break;
    case ENCODING_I16: read_symbols_as(ENCODING_I16, facts, frame->symbols, symbols, seen); break;
    default: read_symbols_as(ENCODING_I8, facts, frame->symbols, symbols, seen); break;
  }
  float variances[SYMBOL_LANES];
  if (facts->variances == VARIANCE_OF_EACH_SYMBOL) {
    FOR_EACH_LANE(lane)
    variances[lane] = frame->variances[min(symbols->of[lane], facts->symbols - 1)];
  } else {
    const float shared =
        facts->variances == VARIANCE_OF_EACH_FRAME ? frame->variances[0] : facts->variance;
    FOR_EACH_LANE(lane) variances[lane] = shared;
  }
  const float least_size = facts->mapping.has_origin != 0 ? -1 : 0;
  const uint count = facts->symbols;
  FOR_EACH_LANE(lane) {
    const float size = fabs(seen->re[lane]) + fabs(seen->im[lane]);
    const bool is_number = (size < 1e15f) & (variances[lane] >= 0);
    const bool counts = is_number & (size > least_size) & (symbols->of[lane] < count);
    const float weight = 1 / greater(variances[lane], 1e-20f);
    seen->re[lane] = counts ? seen->re[lane] : 0;
    seen->im[lane] = counts ? seen->im[lane] : 0;
    seen->re_weight[lane] = seen->im_weight[lane] = counts ? weight : 0;
    seen->damage[lane] = is_number ? 0 : NAN;
  }
}

// Undoes what the mapping does across symbols. With two axes, `axis` is the one that is wanted.
COMMON void observe(const struct DemapFacts* facts, const struct SymbolFrame* frame,
                    const struct LaneSymbols* symbols, uint axis, struct Observations* seen) {
  read_symbols(facts, frame, symbols, seen);
  if (facts->mapping.turns_odd != 0) {
    FOR_EACH_LANE(lane) {
      const bool is_odd = symbols->of[lane] % 2 != 0;
      const float re = seen->re[lane];
      seen->re[lane] = is_odd ? seen->im[lane] : re;
      seen->im[lane] = is_odd ? -re : seen->im[lane];
    }
  }
  if (facts->mapping.delays_q != 0) {
    struct LaneSymbols later;
    struct Observations next;
    FOR_EACH_LANE(lane)
    later.of[lane] = symbols->of[lane] + 1 == facts->symbols ? 0 : symbols->of[lane] + 1;
    read_symbols(facts, frame, &later, &next);
    FOR_EACH_LANE(lane) {
      seen->im[lane] = next.im[lane];
      seen->im_weight[lane] = next.im_weight[lane];
    }
  }
  if (facts->mapping.axes == 1) return;
  FOR_EACH_LANE(lane) {
    seen->re[lane] = axis == 0 ? seen->re[lane] : seen->im[lane];
    seen->im[lane] = seen->im_weight[lane] = 0;
  }
}

// Brings them to the scale of the constellation.
COMMON void normalise(const struct SignalLevel level, struct Observations* seen) {
  const float shrink = level.gain != 0 ? 1 / level.gain : 0;
  const float clarity = level.gain * level.gain / level.noise;
  FOR_EACH_LANE(lane) {
    seen->re[lane] = greater(-1e4f, lesser(seen->re[lane] * shrink, 1e4f));
    seen->im[lane] = greater(-1e4f, lesser(seen->im[lane] * shrink, 1e4f));
    seen->re_weight[lane] = lesser(seen->re_weight[lane] * clarity, 1e8f);
    seen->im_weight[lane] = lesser(seen->im_weight[lane] * clarity, 1e8f);
  }
}

// How unlikely the point is, as a logarithm.
COMMON float cost_of(const struct Observations* seen, uint lane, const struct SignalPoint point) {
  const float re = seen->re[lane] - point.re;
  const float im = seen->im[lane] - point.im;
  return seen->re_weight[lane] * re * re + seen->im_weight[lane] * im * im;
}

COMMON uint bits_of_an_observation(const struct Mapping mapping) {
  return mapping.bits / mapping.axes;
}

COMMON void find_least_costs(const struct DemapFacts* facts, const struct SymbolFrame* frame,
                             const struct Observations* seen, float* least) {
  FOR_EACH_LANE(lane) least[lane] = INFINITY;
  for (uint label = 0; label < 1U << bits_of_an_observation(facts->mapping); label += 2) {
    const struct SignalPoint first = frame->candidates[label];
    const struct SignalPoint second = frame->candidates[label + 1];
    FOR_EACH_LANE(lane) {
      least[lane] =
          lesser(least[lane], lesser(cost_of(seen, lane, first), cost_of(seen, lane, second)));
    }
  }
}

// Beside those of the likeliest point. Less would be subnormal in a product.
COMMON float odds_at(float cost, float least) {
  // A positive float's bits are in its order. A CPU's compiler would make branches of float limits.
  return decay(as_float((uint)max(0, min((int)as_uint(cost - least), (int)as_uint(60.0f)))));
}

COMMON_END
