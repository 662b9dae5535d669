// What is known of the scale of a call's input.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// The values are LLRs that have already been scaled.
#define SCALE_READY 0
// The given scale is true. It is lowered only if the whole frame is too strong for the kernel.
#define SCALE_BELIEVED 1
// The scale is fitted, and soft output goes back to the given one.
#define SCALE_FITTED 2
// The scale is fitted, and soft output keeps it, as no other was given.
#define SCALE_UNKNOWN 3

// What a batch's array of noise holds for each frame.
#define NOISE_SHARED 0
#define NOISE_SIGMAS 1
#define NOISE_CROSSOVERS 2

// What a call says of its input's scale, and what its decoder needs.
struct Scaling {
  uint mode;
  uint noise;
  // Whether a frame may be taken for silence. Priors for a syndrome may not.
  uint seeks_silence;
  // The given scale, with the sign convention. It lacks what depends on the noise.
  float gain;
  // A shared deviation of samples, or 0.
  float sigma;
  // The fit aims at R + margin R (1 - R) bits of information in a value, at the rate R. The
  // margin must be below 1: no scale puts more than a bit in a value, so the search would not end.
  float margin;
  // The kernel can overturn a wrong LLR among others of about twice this magnitude.
  float strongest;
  // Where the search starts. It changes only how long that takes.
  float usual_magnitude;
};

// The values that a scale is fitted to.
struct FitSizes {
  uint count;
  // The bits that they carry.
  uint k;
  // How many of the first values are message bits; 0 if that is not known.
  uint message;
};

// `noise` is the frame's entry in the batch's array of noise, if there is one.
COMMON float sigma_of(const struct Scaling scaling, float noise) {
  return scaling.noise == NOISE_SIGMAS ? noise : scaling.sigma;
}

COMMON float given_gain(const struct Scaling scaling, float noise) {
  const float sigma = sigma_of(scaling, noise);
  if (scaling.noise == NOISE_CROSSOVERS) return log(1 - noise) - log(noise);
  return sigma == 0 && scaling.noise == NOISE_SHARED ? scaling.gain
                                                     : scaling.gain * (2 / (sigma * sigma));
}

// Sums of values stop here, and then count as known. Two of them still add up to a finite float.
#define LARGEST_SUM 1e38f

// NaN counts as unknown.
COMMON float bounded_sum(float sum) {
  return lesser(greater(sum == sum ? sum : 0, -LARGEST_SUM), LARGEST_SUM);
}

// Soft output is always finite. It keeps the sign of its bit where the product would underflow.
COMMON float soft_output_of(float posterior, float output_gain) {
  const float least = 1.2e-38f;
  const float soft = bounded_sum(posterior * output_gain);
  return posterior < 0 ? lesser(soft, -least) : posterior > 0 ? greater(soft, least) : soft;
}

// The state of the fit in stages/scale_fit.h.
// A level is a magnitude to half an octave. The histogram has a bin for each level of a window,
// and its outer bins also take all that is beyond them.
#define FIT_BINS 32
#define TOP_BIN 30
// It holds infinities, and values that no factor in a float's range could bring down.
#define KNOWN_BIN 31
#define KNOWN_LEVEL 470

struct Fit {
  // How many message bits reach each bin, and how many of all values. Zeros and NaNs do not count.
  uint counts[2][FIT_BINS];
  // The level of bin 0.
  int window;
  // Once the window has moved down, it never moves up again.
  uint has_descended;
  uint is_done;
  // The result multiplies the values that were counted.
  float gain;
  // It takes the kernel's posteriors to soft output.
  float output_gain;
  // About the magnitude of the LLRs that matter, for a kernel of few bits; 0 if nothing was fitted.
  float magnitude;
  // For a caller that fits several frames at once. It also makes the size odd, so that a GPU's
  // threads can each search a Fit without bank conflicts.
  uint frame;
};

COMMON_END
