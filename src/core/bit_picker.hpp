#pragma once

#include <vector>

#include "core/bits.hpp"

namespace parifold {

// Packs the bits at some positions of a word. Positions that follow one another are copied whole.
class BitPicker {
 public:
  BitPicker() = default;
  template <class PositionAt>
  BitPicker(std::size_t count, PositionAt position_at) : count_(count) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto position = static_cast<std::uint32_t>(position_at(i));
      if (runs_.empty() || position != runs_.back().first + runs_.back().length)
        runs_.push_back({position, 0});
      ++runs_.back().length;
    }
  }

  void pick(const std::uint8_t* word, std::uint8_t* picked) const {
    if (count_ % 8 != 0) picked[count_ / 8] = 0;
    std::size_t to = 0;
    for (const auto [first, length] : runs_) {
      copy_bits(word, first, length, picked, to);
      to += length;
    }
  }

 private:
  struct Run {
    std::uint32_t first;
    std::uint32_t length;
  };

  std::size_t count_ = 0;
  std::vector<Run> runs_;
};

}  // namespace parifold
