// One step of a constituent decoder: codes/turbo/trellis.hpp. LOG_MAP chooses the algorithm.

#define STATES 8
#define TAIL_STEPS 3

INLINE uint feedback(uint state) { return (state >> 1 ^ state) & 1; }
INLINE uint next_state(uint state, uint input) {
  return (input ^ feedback(state)) << 2 | state >> 1;
}
INLINE uint parity_of(uint state, uint input) {
  return (input ^ feedback(state) ^ state >> 2 ^ state) & 1;
}
INLINE uint tail_input(uint k, uint encoder, uint step) { return 3 * k + 6 * encoder + 2 * step; }

typedef struct {
  float of[STATES];
} Metrics;

INLINE Metrics only_state_zero(void) {
  // More than the values of the three steps that lead to any state can add up to.
  const float impossible = -16 * CERTAIN_LLR;
  const Metrics metrics = {
      {0, impossible, impossible, impossible, impossible, impossible, impossible, impossible}};
  return metrics;
}

// The likeliest state is kept near zero, where a float is finest.
INLINE Metrics normalised(Metrics metrics) {
  float best = metrics.of[0];
#pragma unroll
  for (uint state = 1; state < STATES; ++state) best = fmax(best, metrics.of[state]);
#pragma unroll
  for (uint state = 0; state < STATES; ++state) metrics.of[state] -= best;
  return metrics;
}

// ln(e^a + e^b).
INLINE float either(float a, float b) {
#if LOG_MAP
  return fmax(a, b) + native_log(1 + native_exp(-fabs(a - b)));
#else
  return fmax(a, b);
#endif
}

// `llrs` are the step's input and parity. A branch loses each that it goes against, so a known bit
// costs no precision.
INLINE float added(float metric, float2 llrs, uint state, uint bit) {
  return metric + (fmin(bit ? -llrs.x : llrs.x, 0.0f) +
                   fmin(parity_of(state, bit) ? -llrs.y : llrs.y, 0.0f));
}

INLINE Metrics forward(const Metrics alpha, float2 llrs) {
  Metrics next;
#pragma unroll
  for (uint state = 0; state < STATES; ++state) {
    const uint from = state << 1 & 7;
    const uint bit = state >> 2 ^ feedback(from);
    next.of[state] = either(added(alpha.of[from], llrs, from, bit),
                            added(alpha.of[from + 1], llrs, from + 1, bit ^ 1));
  }
  return next;
}

INLINE float onward(const Metrics beta, float2 llrs, uint state, uint bit) {
  return added(beta.of[next_state(state, bit)], llrs, state, bit);
}

INLINE Metrics backward(const Metrics beta, float2 llrs) {
  Metrics previous;
#pragma unroll
  for (uint state = 0; state < STATES; ++state)
    previous.of[state] = either(onward(beta, llrs, state, 0), onward(beta, llrs, state, 1));
  return previous;
}

// The posterior LLR of the step's input, or of its parity.
INLINE float belief(const Metrics alpha, float2 llrs, const Metrics beta, const bool of_parity) {
  float totals[2];
#pragma unroll
  for (uint value = 0; value < 2; ++value) {
    float paths[STATES];
#pragma unroll
    for (uint state = 0; state < STATES; ++state)
      paths[state] = alpha.of[state] +
                     onward(beta, llrs, state, of_parity ? value ^ parity_of(state, 0) : value);
    totals[value] = either(either(either(paths[0], paths[1]), either(paths[2], paths[3])),
                           either(either(paths[4], paths[5]), either(paths[6], paths[7])));
  }
  return totals[0] - totals[1];
}
