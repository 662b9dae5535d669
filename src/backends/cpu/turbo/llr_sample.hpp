#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace parifold::cpu {

// Some of a block's LLRs, to choose a scale by.
class LlrSample {
 public:
  static constexpr std::size_t kMostLanes = 32;

  explicit LlrSample(std::span<const float> llrs);

  // `decisive_magnitude`, where `needed` variables are the fewest that can give the block.
  float decisive(std::size_t needed) const;

 private:
  static constexpr std::size_t kMost = 12 * kMostLanes;
  std::uint32_t count_from(std::int32_t level) const;

  // Zeros follow the sample, so that it is counted in whole vectors.
  std::array<std::int16_t, kMost> levels_{};
  std::uint32_t size_ = 0;
  std::size_t variables_;
};

}  // namespace parifold::cpu
