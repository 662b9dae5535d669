// Reading a frame's input from host memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "plan/batch.hpp"
#include "stages/scale_fit.h"

namespace parifold {

// Values from `first` on, as LLRs before the gain. They may be NaN or infinite.
void read_values(const InputFormat& format, const void* frame, std::size_t first,
                 std::span<float> values);

// Where the runs of a sample start. The first ones are in the message, and the last may be cut off.
struct SamplePlaces {
  common::FitSizes sizes = {};
  std::size_t runs = 0;
  std::size_t message_runs = 0;
  std::size_t whole_runs = 0;
  std::array<std::uint32_t, MOST_SAMPLE_RUNS> starts = {};
};

// The fit of stages/scale_fit.h, for one thread.
class ScaleFitter {
 public:
  // An 8-bit kernel needs FrameScale::magnitude even where the scale is given, and sets
  // `for_bytes`.
  explicit ScaleFitter(bool for_bytes = false) : for_bytes_(for_bytes) {}

  FrameScale of_frame(const Batch& batch, std::size_t frame);

  // Fits `sizes.count` values of the frame, which have not yet been multiplied by `gain`.
  FrameScale of_values(const common::FrameInput& input, Encoding encoding, const void* values,
                       const common::FitSizes& sizes, float gain);

 private:
  const SamplePlaces& places_for(const common::FitSizes& sizes);

  bool for_bytes_;
  SamplePlaces places_;
};

// Multiplies the values by the gain and bounds them. Returns how many were NaN.
std::uint32_t apply_gain(float gain, std::span<float> values);

// The same, from values of any encoding.
std::uint32_t read_llrs(Encoding encoding, const void* values, float gain, std::span<float> llrs);

// As `apply_gain`, with the much wider bound of values that are to be added up.
std::uint32_t apply_gain_for_sums(float gain, std::span<float> values);

}  // namespace parifold
