// What kernels take by value or share in memory with the host. This is both C++ and OpenCL C.
#pragma once

#include "plan/segment.h"

COMMON_BEGIN

// A FrameArray, in bytes from the start of its buffer.
struct Frames {
  ulong at;
  ulong stride;
  ulong wrap;
};

// A Batch but for its buffers. `selected` is the count of its selection.
struct BatchFacts {
  struct Frames input;
  struct Frames noise;
  struct Frames syndromes;
  struct Frames bits;
  struct Frames soft;
  struct Frames extrinsic;
  struct Frames outcomes;
  struct Frames blocks_ok;
  struct Frames osd;
  ulong frames;
  struct InputFormat format;
  uint selected;
};

struct Rules {
  uint iterations;
  uint early_stop;
  uint flooding;
  float scale;
  // In units of log2.
  float offset;
  float start;
};

// The streamed kernel keeps a frame in each lane. A work-item takes a vector of them.
#define VECTOR_LANES 4
// Work-items that find a lane unsettled say so in one of this many places, so as not to queue at
// one.
#define UNSETTLED_COPIES 16
// This many share the members of a group of nodes.
#define GROUP_WORKERS 8
// A work-item of the refill takes this many variables or checks of one frame at a time.
#define REFILL_RUN 8

struct StreamedFacts {
  struct Rules rules;
  uint n;
  uint m;
  uint sent;
  // The length of a row, in each array that is [node][lane]. Those past the open ones stay empty.
  uint lanes;
  uint open_lanes;
};

struct StreamedLane {
  ulong frame;
  ulong leaving_frame;
  float gain;
  float output_gain;
  float leaving_gain;
  float leaving_output_gain;
  uint iterations;
  uint unsatisfied;
  uint nans;
  // While a tie is sought: the check's group times GROUP_SIZE, plus its member, and a count that
  // stops soon after it has passed MOST_ODD_CHECKS.
  uint first_odd_check;
  uint odd_checks;
  // As in TieWatch.
  uint was_stuck;
  uint has_guessed;
  uint unused;
};

struct StreamedCounters {
  ulong first_unfinished;
  ulong next_frame;
  // The lengths of the lists of lanes whose frames leave, and of those that get new ones.
  uint leaving;
  uint entering;
};

// A counter has a cache line to itself.
#define COUNTER_WORDS 32

// The quasi-cyclic kernel's view of a matrix. The last rows may each have a leaf: a column of their
// own, which stays in device memory.
struct QcFacts {
  struct Rules rules;
  uint z;
  // In local memory: the size of one lane's posteriors, and of all.
  uint lane_bytes;
  uint ring_bytes;
  // In device memory: how many of an edge's bits are its shift. The others are its column.
  uint shift_bits;
  // z, filled up to whole work-groups.
  uint pitch;
  uint rows;
  uint first_leaf_row;
  // Without the leaves, and then with those that the program adds.
  uint columns;
  uint all_columns;
  uint vec4s;
  uint first_test;
  uint staircase;
  uint sent;
  uint first_sent;
  // A frame is done when these first rows hold or, if there is a CRC, when that of k bits does.
  uint tested_rows;
  uint k;
  uint keeps_leaves;
};

COMMON_END
