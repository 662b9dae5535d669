// One step of a constituent decoder: codes/turbo/trellis.h. LOG_MAP chooses the algorithm.

#include "plan/segment.h"

// NOLINTBEGIN(modernize-*): this text is C.
typedef struct {
  float of[LTE_STATES];
} Metrics;

COMMON Metrics only_state_zero(void) {
  // More than the values of the three steps that lead to any state can add up to.
  const float impossible = -16 * CERTAIN_LLR;
  const Metrics metrics = {
      {0, impossible, impossible, impossible, impossible, impossible, impossible, impossible}};
  return metrics;
}

// The likeliest state is kept near zero, where a float is finest.
COMMON Metrics normalised(Metrics metrics) {
  float best = metrics.of[0];
#pragma unroll
  for (uint state = 1; state < LTE_STATES; ++state) best = fmax(best, metrics.of[state]);
#pragma unroll
  for (uint state = 0; state < LTE_STATES; ++state) metrics.of[state] -= best;
  return metrics;
}

// ln(e^a + e^b).
COMMON float either(float a, float b) {
#if LOG_MAP
  return fmax(a, b) + native_log(1 + native_exp(-fabs(a - b)));
#else
  return fmax(a, b);
#endif
}

// `llrs` are the step's input and parity. A branch loses each that it goes against, so a known bit
// costs no precision.
COMMON float added(float metric, float2 llrs, uint state, uint bit) {
  return metric + (fmin(bit ? -llrs.x : llrs.x, 0.0f) +
                   fmin(parity(lte_trellis(), state, bit) ? -llrs.y : llrs.y, 0.0f));
}

COMMON Metrics forward(const Metrics alpha, float2 llrs) {
  Metrics next;
#pragma unroll
  for (uint state = 0; state < LTE_STATES; ++state) {
    const uint from = state << 1 & 7;
    const uint bit = state >> 2 ^ feedback(lte_trellis(), from);
    next.of[state] = either(added(alpha.of[from], llrs, from, bit),
                            added(alpha.of[from + 1], llrs, from + 1, bit ^ 1));
  }
  return next;
}

COMMON float onward(const Metrics beta, float2 llrs, uint state, uint bit) {
  return added(beta.of[next_state(lte_trellis(), state, bit)], llrs, state, bit);
}

COMMON Metrics backward(const Metrics beta, float2 llrs) {
  Metrics previous;
#pragma unroll
  for (uint state = 0; state < LTE_STATES; ++state)
    previous.of[state] = either(onward(beta, llrs, state, 0), onward(beta, llrs, state, 1));
  return previous;
}

// The posterior LLR of the step's input, or of its parity.
COMMON float belief(const Metrics alpha, float2 llrs, const Metrics beta, const bool of_parity) {
  float totals[2];
#pragma unroll
  for (uint value = 0; value < 2; ++value) {
    float paths[LTE_STATES];
#pragma unroll
    for (uint state = 0; state < LTE_STATES; ++state)
      paths[state] =
          alpha.of[state] +
          onward(beta, llrs, state, of_parity ? value ^ parity(lte_trellis(), state, 0) : value);
    totals[value] = either(either(either(paths[0], paths[1]), either(paths[2], paths[3])),
                           either(either(paths[4], paths[5]), either(paths[6], paths[7])));
  }
  return totals[0] - totals[1];
}
// NOLINTEND(modernize-*)
