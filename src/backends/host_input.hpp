// Reading a frame's input from host memory.
#pragma once

#include <array>
#include <span>

#include "plan/input_format.hpp"

namespace parifold {

// Values from `first` on, as LLRs before the gain. They may be NaN or infinite.
void read_values(const InputFormat& format, const std::byte* frame, std::size_t first,
                 std::span<float> values);

// Of the frame's first `count` values, read in the same way.
MagnitudeSum sum_magnitudes(const InputFormat& format, const std::byte* frame, std::size_t count);

// The format's gain, or with automatic scaling the one that those values call for.
float frame_gain(const InputFormat& format, const std::byte* frame, std::size_t count);

// Makes such values bounded LLRs. Returns how many were NaN.
std::uint32_t apply_gain(float gain, std::span<float> values);

// Some of a block's LLRs, to choose a scale by.
class LlrSample {
 public:
  explicit LlrSample(std::span<const float> llrs);

  // `decisive_magnitude`, where `needed` variables are the fewest that can give the block.
  float decisive(std::size_t needed) const;
  // What all but one in `parts` of those that are not zero reach.
  float weakest(std::uint32_t parts) const;

 private:
  static constexpr std::size_t kMost = 384;
  std::uint32_t count_from(std::int32_t level) const;

  std::array<std::int16_t, kMost> levels_;
  std::uint32_t size_ = 0;
  std::size_t variables_;
};

}  // namespace parifold
