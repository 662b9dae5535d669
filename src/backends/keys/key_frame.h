// What the host shares with the kernels that reconcile keys.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// A circulant's size is a multiple of this, so a block column is whole words and whole warps.
#define KEY_BUNDLE 32
// The values that follow each block column's posteriors. A CPU repeats the column's start there.
#define KEY_SEAM 16
// An edge is its block column times this, plus its shift.
#define KEY_EDGE_COLUMN 65536U
// Posteriors and check messages are 16-bit integers, with this many steps for an LLR of 1.
#define KEY_STEPS 512
// A known bit's posterior, and the bias of a check whose parity is known.
#define KEY_CERTAIN 32767

// The root mean square of the 16-bit samples, and of the 8-bit rotations.
#define SAMPLE_UNIT 4096
#define ROTATION_UNIT 32
// The samples that are rotated together, in groups of up to as many dimensions.
#define MOST_DIMENSIONS 8

#define KEY_SYNDROMES 0
#define KEY_ROTATE 1
#define KEY_START_BITS 2
#define KEY_START_SAMPLES 3
#define KEY_LEARN 4
#define KEY_DECODE 5
#define KEY_SELECT 6
// Only a GPU has these, from backends/keys/spread.cl.
#define KEY_TO_TOTALS 7
#define KEY_LEAF_ROWS 8
#define KEY_FROM_TOTALS 9
// clang-format off
#define EACH_KEY_STEP(X)                                                                \
  X(KEY_SYNDROMES) X(KEY_ROTATE) X(KEY_START_BITS) X(KEY_START_SAMPLES) X(KEY_LEARN)    \
  X(KEY_DECODE) X(KEY_SELECT) X(KEY_TO_TOTALS) X(KEY_LEAF_ROWS) X(KEY_FROM_TOTALS)
// clang-format on
// The decoder needs many registers for each thread.
#define MOST_KEY_THREADS(step) ((step) == KEY_DECODE || (step) >= KEY_TO_TOTALS ? 512 : 1024)
// For KEY_LEAF_ROWS.
#define LEAF_ROWS_IN_A_RUN 16
#define MOST_LEAF_ROW_DEGREE 8

// How far a frame has come since its decoding last went on.
struct KeyProgress {
  uint is_solved INITIALLY(0);
  uint iterations INITIALLY(0);
  // The mean over the edges of twice the chance that the edge's sign is wrong.
  float doubt INITIALLY(0);
  // The doubt when it last fell far enough, and the iterations since.
  float milestone INITIALLY(2);
  uint idle INITIALLY(0);
};

// A frame has a quasi-cyclic matrix of its own, and keeps its decoder's state between launches.
//
// The first `leaf_rows` block rows each have one more variable, a leaf, which is in no other check.
// The other rows have a syndrome.
struct KeyFrame {
  // These are the byte offsets of arrays in one arena.

  // Each block row's first edge, and then the number of edges.
  ulong rows;
  ulong edges;
  // The packed bits of the variables, and those of the checks. A check with a leaf has the leaf's.
  ulong bits;
  ulong checks;
  // Packed bits that mark some variables: known ones for KEY_LEARN, weak ones after KEY_SELECT.
  ulong marks;
  ulong posteriors;
  // For each check, the mean of (-1)^parity that its syndrome bit or its leaf gives it.
  ulong biases;
  ulong messages;
  // Only backends/keys/spread.cl has these.
  ulong totals;
  // These two share the messages' memory.
  ulong samples;
  ulong rotations;

  uint z;
  uint columns;
  uint leaf_rows;
  uint all_rows;
  // The samples carry the variables from `first_sent` on, then the leaves, and then all of those
  // again.
  uint first_sent;
  uint sample_count;
  uint dimensions;

  // A launch passes over the other frames. A frame whose decoding pauses becomes inactive.
  uint is_active;
  // For bits, the LLR of each variable. For samples, the LLR for a correlation of 1.
  float llr;
  // Decoding pauses once its doubt has not fallen by this share in `patience` iterations.
  float least_progress;
  uint patience;
  uint most_iterations;
  // About how many variables KEY_SELECT marks.
  uint wanted;

  struct KeyProgress progress;
  // The rows that KEY_DECODE leaves to KEY_LEAF_ROWS, and their doubt in this iteration.
  uint spread_rows;
  uint spread_doubt;
};

COMMON_END
