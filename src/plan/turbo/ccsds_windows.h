// How a CCSDS turbo block is cut into windows, and when its decoder is sure.
#pragma once

#include "codes/turbo/trellis.h"
#include "plan/turbo/window_sizes.h"

COMMON_BEGIN

// A block is ok if every posterior reaches the first magnitude, and stops at the second. Decisions
// alone say too little, as log-MAP settles on weak ones where it cannot decode.
#define CCSDS_DECIDED_LLR 3.0f
#define CCSDS_SURE_LLR 9.0f

// Equal windows that cover the block and its tail. Steps of known zeros fill the last ones. The
// windows that run together form a bundle, whose values for a step lie side by side.
struct CcsdsWindows {
  uint k;
  uint parities;
  uint windows;
  // The windows in a bundle.
  uint bundle;
  uint subwindows;
  // The subwindows that a window's first metrics are run through before it gets them.
  uint warm_up;
  // In the workspace: where the decoder's own arrays start.
  uint room_at;
};

struct CcsdsRules {
  uint iterations;
  uint early_stop;
  // The scale of the extrinsic LLRs, times 256.
  int scale;
};

COMMON uint places_of(const struct CcsdsWindows cut) {
  return cut.windows * cut.subwindows * SUBWINDOW_STEPS;
}

// The window's step i is i bundles further on.
COMMON uint first_place_of(const struct CcsdsWindows cut, uint window) {
  return (window - window % cut.bundle) * cut.subwindows * SUBWINDOW_STEPS + window % cut.bundle;
}

COMMON uint place_of_step(const struct CcsdsWindows cut, uint step) {
  const uint length = cut.subwindows * SUBWINDOW_STEPS;
  return first_place_of(cut, step / length) + step % length * cut.bundle;
}

// A stream has a value for each place. Each decoder has one for its input, and one for each of the
// standard's outputs 1 to 3.
#define DECODER_STREAMS 4
// This many values lie between the arrays that need a spare one.
#define CCSDS_MARGIN 16

// Those of the input and output of the decoder that is running.
COMMON uint exchanged_values(const struct CcsdsWindows cut) {
  return 2 * places_of(cut) + CCSDS_MARGIN;
}

// The streams of the channel and, for soft output, those of the extrinsic values.
COMMON uint channel_values(const struct CcsdsWindows cut, bool soft) {
  return (soft ? 4 : 2) * DECODER_STREAMS * places_of(cut);
}

// The metrics at the windows' edges are rows of this length: for each direction and state, one from
// which the windows start, and one for each decoder from which the warm-ups start.
#define CCSDS_MOST_WINDOWS 128
#define EDGE_PITCH (CCSDS_MOST_WINDOWS + 2 * CCSDS_MARGIN)
#define EDGE_VALUES (3 * 2 * CCSDS_STATES * EDGE_PITCH)

COMMON_END
