// What the host shares with the kernels that reconcile keys.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// A circulant's size is a multiple of this, so a block column is whole words and whole warps.
#define KEY_BUNDLE 32
// The values that follow each block column's posteriors. A CPU repeats the column's start there.
#define KEY_SEAM 16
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
#define KEY_DECODE 4
#define KEY_SELECT 5
#define EACH_KEY_STEP(X) \
  X(KEY_SYNDROMES) X(KEY_ROTATE) X(KEY_START_BITS) X(KEY_START_SAMPLES) X(KEY_DECODE) X(KEY_SELECT)
#define MOST_KEY_THREADS 1024

// A frame has a quasi-cyclic matrix of its own, and keeps its decoder's state between launches.
//
// The first `leaf_rows` block rows each have one more variable, a leaf, which is in no other check.
// The other rows have a syndrome.
struct KeyFrame {
  // These are the byte offsets of arrays in one arena.

  // Each block row's first edge, and then the number of edges.
  ulong rows;
  // Each edge's block column and shift.
  ulong edges;
  // The packed bits of the variables, and those of the checks. A check with a leaf has the leaf's.
  ulong bits;
  ulong checks;
  // Packed bits that mark some variables: known ones for KEY_DECODE, weak ones after KEY_SELECT.
  ulong marks;
  ulong posteriors;
  // For each check, the mean of (-1)^parity that its syndrome bit or its leaf gives it.
  ulong biases;
  ulong messages;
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

  // A launch passes over the other frames.
  uint is_active;
  // For bits, the LLR of each variable. For samples, the LLR for a correlation of 1.
  float llr;
  // Decoding pauses once `doubt` has not fallen by the share `progress` in `patience` iterations.
  float progress;
  uint patience;
  uint most_iterations;
  // About how many variables KEY_SELECT marks.
  uint wanted;

  // The results of KEY_DECODE.
  uint is_solved;
  uint iterations;
  // The mean over the edges of twice the chance that the edge's sign is wrong.
  float doubt;
};

COMMON_END
