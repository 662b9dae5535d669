// What the host shares with the kernels that encode frames, and make and score a simulation's.
#pragma once

#include "backends/gpu/frames/channel_math.h"
#include "codes/modulation/mapping.h"

COMMON_BEGIN

// A slice is a word with the same bit of each frame of a group.
#define GROUP_FRAMES 32
// A work-item receives the same four axes of this many frames.
#define FRAMES_RECEIVED_TOGETHER 8

// Makes slice `target` the sum of some others: those that a run of terms names, plus `offset`.
// Without terms, `offset` is the constant bit that the slice has in every frame.
struct __attribute__((aligned(16))) XorRow {
  uint target;
  uint first_term;
  uint terms;
  uint offset;
};

struct FrameScore {
  uint wrong_bits;
  // Twice the iterations, plus 1 if the decoder called the frame ok.
  uint outcome;
  uint unsatisfied;
};

struct LaunchFacts {
  struct NoiseLevel level;
  ulong key;
  ulong first_frame;
  // The bytes to skip in the first three buffers, as OpenCL passes only whole ones.
  ulong offsets[3];
  uint frames;
  // Of one group.
  uint slices;
  // The rows or bits that a launch works on.
  uint first;
  uint count;
  // For symbols: their mapping, and the bits that a frame's carry. For observables, `sent` is the
  // bytes of a frame's faults.
  struct Mapping mapping;
  uint sent;
};

COMMON_END
