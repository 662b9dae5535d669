#pragma once

#include <vector>

#include "core/bits.hpp"
#include "parifold/reconcile.hpp"

namespace parifold::reconcile {

// A party's bits or samples, from the start of the present window on.
class KeyInput {
 public:
  // It refuses data of the other kind.
  KeyInput(RawKey key, bool has_samples);

  // Makes up to `count` values ready, and returns how many are.
  std::size_t look_ahead(std::size_t count);
  // Copies some of the bits that are ready. `first` is a multiple of 8.
  void copy_bits_to(std::size_t first, std::size_t count, std::span<std::uint8_t> packed) const;
  bool bit(std::size_t index) const { return get_bit(bits_.data(), first_ + index); }
  // Some of the samples that are ready.
  SoftValues samples(std::size_t first, std::size_t count) const;
  // Moves past so many values, which are a multiple of 8 unless they are the last.
  void advance(std::size_t count);

 private:
  void read_more(std::size_t count);

  RawKey key_;
  // Values are counted from the start of `bits_`, `read_samples_` or the caller's samples.
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  bool has_ended_ = true;
  std::vector<std::uint8_t> bits_;
  std::vector<float> read_samples_;
};

}  // namespace parifold::reconcile
