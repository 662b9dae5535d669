// Makes a simulation's frames and scores them, for both CUDA and OpenCL. Every frame is the same as
// simulation/frames/frame_source.cpp makes it.
#include "backends/gpu/frames/bit_kernels.cl"
#include "core/philox.h"

struct __attribute__((aligned(16))) FourLlrs {
  float llr[4];
};

COMMON struct FourWords random_words(ulong key, ulong frame, uint use, uint index) {
  return philox(index, use, (uint)frame, (uint)(frame >> 32), key);
}

// A part is 32 of the first slices.
KERNEL void draw_words(const struct LaunchFacts is, GLOBAL uint* slices) {
  const struct Share own = share_of(is, (is.count + 31) / 32, GROUP_FRAMES);
  if (own.first_frame >= is.frames) return;
  uint drawn[32] = {0};
  for (uint frame = own.first_frame; frame < own.end_frame; ++frame) {
    const struct FourWords four =
        random_words(is.key, is.first_frame + frame, FOR_THE_WORD, own.part / 4);
    uint word = four.word[0];
    UNROLLED for (uint i = 1; i < 4; ++i) word = own.part % 4 == i ? four.word[i] : word;
    // The word's bytes are packed bits, which start at their top.
    UNROLLED for (uint i = 0; i < 32; ++i) drawn[i] |= (word >> (i ^ 7) & 1)
                                                       << frame % GROUP_FRAMES;
  }
  UNROLLED for (uint i = 0; i < 32; ++i) slices[own.at + 32 * own.part + i] = drawn[i];
}

// A part is a byte. The scores start as zeros, and an outcome is four words.
KERNEL void score_frames(const struct LaunchFacts is, GLOBAL const uint* slices,
                         GLOBAL const uint* places, GLOBAL const uchar* decided,
                         GLOBAL const uint* outcomes, GLOBAL struct FrameScore* scores) {
  const uint bytes = (is.count + 7) / 8;
  const struct Share own = share_of(is, bytes, GROUP_FRAMES);
  if (own.first_frame >= is.frames) return;
  uint eight[8];
  gather(is, slices + own.at, places, 8 * own.part, 8, eight);
  for (uint frame = own.first_frame; frame < own.end_frame; ++frame) {
    const uint wrong = byte_of(eight, frame) ^ decided[(ulong)frame * bytes + own.part];
    if (wrong != 0) atomic_add(&scores[frame].wrong_bits, popcount(wrong));
  }
  for (uint frame = own.first_frame + own.part; frame < own.end_frame; frame += bytes) {
    GLOBAL const uint* const outcome = outcomes + 4 * (ulong)frame;
    scores[frame].outcome = 2 * outcome[1] + (outcome[0] & 1);
    scores[frame].unsatisfied = outcome[2];
  }
}

COMMON void draw_gaussians(const struct FourWords words, float* gaussians) {
  UNROLLED for (uint i = 0; i < 4; i += 2) {
    const struct GaussianPair pair = two_gaussians(words.word[i], words.word[i + 1]);
    gaussians[i] = pair.first;
    gaussians[i + 1] = pair.second;
  }
}

// The axes of a symbol share the gain of the first.
COMMON void draw_gains(const struct LaunchFacts is, uint frame, uint part, float* gains) {
  UNROLLED for (uint i = 0; i < 4; ++i) gains[i] = 1;
  if (is.level.fades == 0) return;
  const struct FourWords words = random_words(is.key, is.first_frame + frame, FOR_FADING, part);
  UNROLLED for (uint i = 0; i < 4; i += 2) {
    gains[i] = rayleigh_gain(words.word[i]);
    gains[i + 1] = is.level.axes == 2 ? gains[i] : rayleigh_gain(words.word[i + 1]);
  }
}

COMMON void draw_rotation_gains(const struct LaunchFacts is, uint frame, uint part, float* gains) {
  float eight[8];
  UNROLLED for (uint half_of = 0; half_of < 2; ++half_of) {
    draw_gaussians(random_words(is.key, is.first_frame + frame, FOR_FADING, part / 2 * 2 + half_of),
                   eight + 4 * half_of);
  }
  UNROLLED for (uint i = 0; i < 4; ++i) {
    const uint first = (part % 2 * 4 + i) & -is.level.dimensions;
    gains[i] = rotation_gain(eight + first, is.level.dimensions);
  }
}

COMMON void store_four(const struct LaunchFacts is, GLOBAL float* llrs, uint frame, uint first,
                       const float* four) {
  GLOBAL float* const to = llrs + (ulong)frame * is.count + first;
  if (is.count % 4 == 0 && first < is.count) {
    const struct FourLlrs whole = {{four[0], four[1], four[2], four[3]}};
    *(GLOBAL struct FourLlrs*)to = whole;
    return;
  }
  UNROLLED for (uint i = 0; i < 4; ++i) {
    if (first + i < is.count) to[i] = four[i];
  }
}

// A part is four axes, each of one bit.
KERNEL void receive_bits(const struct LaunchFacts is, GLOBAL const uint* slices,
                         GLOBAL const uint* places, GLOBAL float* llrs) {
  const struct Share own = share_of(is, (is.count + 3) / 4, FRAMES_RECEIVED_TOGETHER);
  if (own.first_frame >= is.frames) return;
  uint sent[4];
  gather(is, slices + own.at, places, 4 * own.part, 4, sent);
  for (uint frame = own.first_frame; frame < own.end_frame; ++frame) {
    const struct FourWords words =
        random_words(is.key, is.first_frame + frame, FOR_NOISE, own.part);
    float four[4];
    if (is.level.spread == 0) {
      UNROLLED for (uint i = 0; i < 4; ++i) four[i] = through_damage(is.level, words.word[i]);
    } else {
      float gains[4];
      draw_gains(is, frame, own.part, gains);
      if (is.level.dimensions != 0) draw_rotation_gains(is, frame, own.part, gains);
      draw_gaussians(words, four);
      UNROLLED for (uint i = 0; i < 4; ++i) four[i] = through_noise(is.level, gains[i], four[i]);
    }
    UNROLLED for (uint i = 0; i < 4; ++i) {
      four[i] = as_float(as_uint(four[i]) ^ bit_of(sent[i], frame) << 31);
    }
    store_four(is, llrs, frame, 4 * own.part, four);
  }
}

COMMON void receive_axes_of(uint bits, const struct LaunchFacts is, GLOBAL const uint* slices,
                            GLOBAL const uint* places, GLOBAL float* llrs) {
  const uint part_bits = 4 * bits;
  const struct Share own =
      share_of(is, (is.count + part_bits - 1) / part_bits, FRAMES_RECEIVED_TOGETHER);
  if (own.first_frame >= is.frames) return;
  uint sent[4 * MOST_AXIS_BITS];
  gather(is, slices + own.at, places, part_bits * own.part, part_bits, sent);
  for (uint frame = own.first_frame; frame < own.end_frame; ++frame) {
    float gains[4];
    float gaussians[4];
    draw_gains(is, frame, own.part, gains);
    draw_gaussians(random_words(is.key, is.first_frame + frame, FOR_NOISE, own.part), gaussians);
    float received[4 * MOST_AXIS_BITS];
    UNROLLED for (uint axis = 0; axis < 4; ++axis) {
      uint label = 0;
      UNROLLED for (uint bit = 0; bit < bits; ++bit) {
        label = 2 * label + bit_of(sent[place_of_bit(bits, axis, bit)], frame);
      }
      float of_axis[MOST_AXIS_BITS];
      demap(bits, is.level.max_log != 0, label, is.level.step * gains[axis], gaussians[axis],
            of_axis);
      UNROLLED for (uint bit = 0; bit < bits; ++bit) {
        received[place_of_bit(bits, axis, bit)] = of_axis[bit];
      }
    }
    UNROLLED for (uint i = 0; i < bits; ++i) {
      store_four(is, llrs, frame, part_bits * own.part + 4 * i, received + 4 * i);
    }
  }
}

// A part is four axes, each of several bits.
KERNEL void receive_qam(const struct LaunchFacts is, GLOBAL const uint* slices,
                        GLOBAL const uint* places, GLOBAL float* llrs) {
  if (is.level.axis_bits == 2) receive_axes_of(2, is, slices, places, llrs);
  if (is.level.axis_bits == 3) receive_axes_of(3, is, slices, places, llrs);
  if (is.level.axis_bits == 4) receive_axes_of(4, is, slices, places, llrs);
}

// A part is two symbols.
KERNEL void disturb_symbols(const struct LaunchFacts is, GLOBAL float* values,
                            GLOBAL float* variances) {
  const struct Share own = share_of(is, (is.count + 1) / 2, 1);
  if (own.first_frame >= is.frames) return;
  const uint frame = own.first_frame;
  float gains[4];
  float gaussians[4];
  draw_gains(is, frame, own.part, gains);
  draw_gaussians(random_words(is.key, is.first_frame + frame, FOR_NOISE, own.part), gaussians);
  const ulong first = 2 * ((ulong)frame * is.count + (ulong)2 * own.part);
  UNROLLED for (uint i = 0; i < 4; ++i) {
    if (2 * own.part + i / 2 >= is.count) break;
    values[first + i] = disturbed(is.level, values[first + i], gains[i], gaussians[i]);
    variances[(first + i) / 2] = variance_at(is.level, gains[i]);
  }
}
