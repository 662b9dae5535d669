// The scale of a whole frame: what the call gives, and the fit to a sample of its values.
#pragma once

#include "core/group.h"
#include "plan/input.h"
#include "stages/silence.h"

COMMON_BEGIN

// Reads the SAMPLE_RUN values from `start` on. Past the frame's `count`, its last is repeated.
COMMON void read_run(uint encoding, GLOBAL const void* values, uint start, uint count, float* run) {
  uint at[SAMPLE_RUN];
  UNROLLED
  for (uint i = 0; i < SAMPLE_RUN; ++i) at[i] = min(start + i, count - 1);
  read_four(encoding, values, at, run);
}

COMMON bool is_silent(const struct InputFormat* format, GLOBAL const void* values) {
  if (format->scaling.seeks_silence == 0) return false;
  const uint count = format->sizes.count;
  struct SilenceSearch search = begin_silence_search();
  for (uint run = 0; run < silence_search_runs(count); ++run) {
    float four[SAMPLE_RUN];
    read_run(format->encoding, values, start_of_scattered_run(run, count), count, four);
    if (!search_for_silence(&search, four)) return false;
  }
  return is_silence(&search);
}

// The frame's given gain, or 0 for silence.
COMMON float input_gain(const struct FrameInput input) {
  return is_silent(&input.format, input.values) ? 0 : given_gain(input.format.scaling, input.noise);
}

// Counts one value of a sample, from the run that starts at `start`.
COMMON void count_value(LOCAL struct Fit* fit, const struct FitSizes sizes, uint start, int window,
                        float value) {
  if (is_counted(value))
    atomic_add(&fit->counts[start < sizes.message ? 0 : 1][bin_for(value, window)], 1);
}

// The whole group calls this between the countings of a sample.
COMMON void advance_together(LOCAL struct Fit* fit, const struct FrameInput* input,
                             const struct FitSizes sizes) {
  barrier(CLK_LOCAL_MEM_FENCE);
  IN_FIRST_THREAD {
    advance_fit(fit, input->format.scaling, sizes, sigma_of(input->format.scaling, input->noise));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// The whole group calls this, and must wait before it uses `fit` for another frame.
COMMON void fit_frame(const struct FrameInput input, LOCAL struct Fit* fit) {
  const struct FitSizes sizes = input.format.sizes;
  if (is_first_in_group()) begin_fit(fit, input.format.scaling, input_gain(input));
  barrier(CLK_LOCAL_MEM_FENCE);
  while (fit->is_done == 0) {
    FOR_EACH_BELOW(run, sample_runs(sizes.count)) {
      const uint start = start_of_run(run, sizes.count);
      float four[SAMPLE_RUN];
      read_run(input.format.encoding, input.values, start, sizes.count, four);
      UNROLLED
      for (uint i = 0; i < SAMPLE_RUN; ++i)  // NOLINT(modernize-loop-convert)
        count_value(fit, sizes, start, fit->window, raw_llr(input.format.probabilities, four[i]));
    }
    advance_together(fit, &input, sizes);
  }
}

COMMON_END
