#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/philox.hpp"

namespace parifold {

// Random choices that are the same on every machine. Matrices and positions that users have stored
// follow from them, so nothing here may ever change.
class SeededDraws {
 public:
  enum class DrawPurpose : std::uint8_t { construction = 1, adaptation = 2 };

  SeededDraws(DrawPurpose use, std::uint64_t seed) : use_(use), seed_(seed) {}

  std::uint32_t below(std::size_t bound) {
    if (drawn_ % words_.size() == 0) {
      words_ = philox({static_cast<std::uint32_t>(drawn_), static_cast<std::uint32_t>(drawn_ >> 32),
                       static_cast<std::uint32_t>(use_), 0},
                      seed_);
    }
    return static_cast<std::uint32_t>(std::uint64_t{words_[drawn_++ % words_.size()]} * bound >>
                                      32);
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t count = items.size(); count > 1; --count)
      std::swap(items[count - 1], items[below(count)]);
  }

 private:
  DrawPurpose use_;
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
  RandomWords words_{};
};

}  // namespace parifold
