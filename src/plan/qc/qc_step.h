// A step of a GPU's way through the block rows. Where circulants share a block, all but the first
// work on copies of the column, whose changes are then merged in.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// The kinds. That of an update is its degree, but at least the least one.
#define STEP_COPY 0u
#define STEP_MERGE 1u
#define STEP_END 2u
#define LEAST_STEP_DEGREE 3u
// A row of a higher degree takes two passes.
#define MOST_STEP_DEGREE 8u

// The facts. Another thread may still be using what this step is to use.
#define STEP_WAITS 1u
// How many certain edges bring the row to the least degree.
#define STEP_PADDING(step) ((step).facts >> 1 & 3)
// An update has its row's number, and a test its row's place in the order.
#define STEP_ROW_SHIFT 3
#define STEP_ROW(step) ((step).facts >> STEP_ROW_SHIFT)

struct __attribute__((aligned(16))) QcStep {
  uint kind;
  // Among the offsets and, for an update, among the messages. A copy has a vec4: the edge's offset,
  // its own, that of the value it started as, and 1 if lane 0 lacks the edge.
  uint first_vec4;
  uint end_vec4;
  uint facts;
};

COMMON_END
