// Reading a sample of a frame's values, on the host and on CUDA.
#pragma once

#include <array>

#include "plan/batch.hpp"
#include "stages/silence.h"

namespace parifold {

using SampleRun = std::array<float, SAMPLE_RUN>;

// Past the frame's `count`, its last value is repeated.
PARIFOLD_PORTABLE inline __attribute__((always_inline)) SampleRun read_run(Encoding encoding,
                                                                           const std::byte* frame,
                                                                           std::uint32_t start,
                                                                           std::uint32_t count) {
  SampleRun run;
  UNROLLED
  for (std::uint32_t i = 0; i < SAMPLE_RUN; ++i)
    run[i] = input_value(encoding, frame, start + i < count ? start + i : count - 1);
  return run;
}

// The search of stages/silence.h.
PARIFOLD_PORTABLE inline bool is_silent(const InputFormat& format, const std::byte* frame) {
  if (format.scaling.seeks_silence == 0) return false;
  const std::uint32_t count = format.sizes.count;
  common::SilenceSearch search = common::begin_silence_search();
  for (std::uint32_t run = 0; run < common::silence_search_runs(count); ++run) {
    const std::uint32_t start = common::start_of_scattered_run(run, count);
    const SampleRun values = with_encoding(
        format.encoding, [&](auto encoding) { return read_run(encoding, frame, start, count); });
    if (!common::search_for_silence(&search, values.data())) return false;
  }
  return common::is_silence(&search);
}

// The frame's given gain, or 0 for silence.
PARIFOLD_PORTABLE inline float input_gain(const Batch& batch, std::size_t frame) {
  return is_silent(batch.format, batch.input[frame]) ? 0 : batch.given_gain(frame);
}

}  // namespace parifold
