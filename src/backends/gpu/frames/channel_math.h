// From random words to LLRs, for the host and for every GPU. It uses operations that all of them
// round alike and that vectorise, and must be compiled without fused multiply-adds.
#pragma once

#include "stages/symbols/elementary.h"

COMMON_BEGIN

// What a frame's random words are for. It is the second word of Philox's counter.
#define FOR_THE_WORD 0
#define FOR_NOISE 1
#define FOR_FADING 2

#define MOST_AXIS_BITS 4

// A symbol has one axis or two, and each axis gets a random word for its noise.
struct NoiseLevel {
  uint axes;
  uint axis_bits;
  uint fades;
  // If this is not 0, so many bits share the gain of one rotation.
  uint dimensions;
  uint max_log;
  // Half the distance between two levels of an axis, in deviations of the noise.
  float step;
  // For an axis of one bit: the LLR of a 0 without noise, and the LLRs' deviation.
  float clean;
  float spread;
  // Where that is 0, a 0 becomes `damaged` for this many of the 2^32 random words.
  float damaged;
  ulong damaging_words;
};

struct GaussianPair {
  float first;
  float second;
};

// Box and Muller's method. The angle's last 12 bits are too fine to matter to it, so they go to
// the radius, which then reaches 7.9 deviations.
COMMON struct GaussianPair two_gaussians(uint for_radius, uint for_angle) {
  const float fraction = ((float)(int)(for_angle & 0xFFF) + 0.5F) * 0x1p-12F;
  const float radius = sqrt(-2 * natural_log((float)for_radius + fraction, 32));
  // The angle is some quarter turns, and at most an eighth either way.
  const uint quarters = (for_angle + (1U << 29)) >> 30;
  const float x = (float)(int)(for_angle - (quarters << 30)) * (0x1p-31F * 3.14159265F);
  const float t = x * x;
  const float sine =
      x * (1 + t * (-1.0F / 6 + t * (1.0F / 120 + t * (-1.0F / 5040 + t * (1.0F / 362880)))));
  const float cosine = 1 + t * (-0.5F + t * (1.0F / 24 + t * (-1.0F / 720 + t * (1.0F / 40320))));
  const float signed_radius = (quarters & 2) != 0 ? -radius : radius;
  const struct GaussianPair pair = {signed_radius * ((quarters & 1) != 0 ? -sine : cosine),
                                    signed_radius * ((quarters & 1) != 0 ? cosine : sine)};
  return pair;
}

// With a mean square of 1.
COMMON float rayleigh_gain(uint word) { return sqrt(-natural_log((float)word + 0.5F, 32)); }

// The root mean square of the receiver's samples in one rotation, which are these.
COMMON float rotation_gain(const float* gaussians, uint dimensions) {
  float sum = 0;
  for (uint i = 0; i < dimensions; ++i) sum += gaussians[i] * gaussians[i];
  return sqrt(sum / (float)dimensions);
}

// These two give the LLR of a 0. Their channels are symmetric, so a 1 has the sign turned.
COMMON float through_noise(const struct NoiseLevel level, float gain, float gaussian) {
  return gain * (level.clean * gain + level.spread * gaussian);
}

COMMON float through_damage(const struct NoiseLevel level, uint word) {
  return word < level.damaging_words ? level.damaged : level.clean;
}

// These two are for the I or Q of a symbol that the receiver has divided by its gain. There,
// `spread` is the deviation of the noise.
COMMON float disturbed(const struct NoiseLevel level, float value, float gain, float gaussian) {
  return value + level.spread * gaussian / gain;
}

COMMON float variance_at(const struct NoiseLevel level, float gain) {
  return 2 * level.spread * level.spread / (gain * gain);
}

// Among the sent bits, which the two axes of a symbol take in turn: 3GPP TS 38.211 5.1.
COMMON uint place_of_bit(uint bits, uint axis, uint bit) {
  return axis / 2 * 2 * bits + 2 * bit + axis % 2;
}

// The odd level that the same section gives to an axis. Its first bit is the label's highest.
COMMON float level_of(uint bits, uint label) {
  int size = 1;
  UNROLLED for (uint i = 1; i < bits; ++i) {
    size = (1 << i) + ((label >> (i - 1) & 1) != 0 ? size : -size);
  }
  return (float)((label >> (bits - 1) & 1) != 0 ? -size : size);
}

// The LLRs of one axis. `bits` is a constant, so that all of this stays in registers.
COMMON void demap(uint bits, bool max_log, uint label, float step, float gaussian, float* llrs) {
  const float sent = level_of(bits, label);
  // How much less likely each label is, as a logarithm.
  float costs[1 << MOST_AXIS_BITS];
  float least = INFINITY;
  UNROLLED for (uint other = 0; other < 1U << bits; ++other) {
    const float distance = step * (sent - level_of(bits, other)) + gaussian;
    costs[other] = 0.5F * distance * distance;
    least = lesser(least, costs[other]);
  }
  float odds[1 << MOST_AXIS_BITS];
  UNROLLED for (uint other = 0; other < 1U << bits; ++other) {
    odds[other] = max_log ? 0 : exp_of_minus(lesser(costs[other] - least, 80));
  }
  UNROLLED for (uint bit = 0; bit < bits; ++bit) {
    float sums[2] = {0, 0};
    float cheapest[2] = {INFINITY, INFINITY};
    UNROLLED for (uint other = 0; other < 1U << bits; ++other) {
      const uint side = other >> (bits - 1 - bit) & 1;
      sums[side] += odds[other];
      cheapest[side] = lesser(cheapest[side], costs[other]);
    }
    llrs[bit] = max_log ? cheapest[1] - cheapest[0] : natural_log(sums[0] / sums[1], 0);
  }
}

COMMON_END
