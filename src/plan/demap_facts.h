// How a job's symbols become LLRs, on every device.
#pragma once

#include "codes/modulation/mapping.h"

COMMON_BEGIN

// Where the variance of the noise comes from.
#define VARIANCE_UNKNOWN 0
#define VARIANCE_OF_THE_CALL 1
#define VARIANCE_OF_EACH_FRAME 2
#define VARIANCE_OF_EACH_SYMBOL 3

struct DemapFacts {
  struct Mapping mapping;
  // That of I and Q, as in plan/input.h.
  uint encoding;
  // In a frame.
  uint symbols;
  uint sent;
  uint variances;
  float variance;
  // The gain at which symbols of this type are sent.
  float usual_gain;
  // About the most noise that the code can take, for a gain of 1.
  float usual_noise;
  // A simulation sets these: it may ask for max-log LLRs, and it knows that its gain is the usual.
  uint max_log;
  uint is_gain_known;
};

// A frame's symbols are the points times `gain`, plus noise. Its variance is `noise` times any that
// the call gives. A gain of 0 stands for silence.
struct SignalLevel {
  float gain;
  float noise;
};

// One frame's arrays. `variances` is null unless they are the frame's or its symbols'.
struct SymbolFrame {
  GLOBAL const void* symbols;
  GLOBAL const float* variances;
  // As in ConstellationModel.
  GLOBAL const struct SignalPoint* candidates;
};

COMMON uint variances_in_a_frame(const struct DemapFacts facts) {
  if (facts.variances == VARIANCE_OF_EACH_SYMBOL) return facts.symbols;
  return facts.variances == VARIANCE_OF_EACH_FRAME ? 1 : 0;
}

COMMON_END
