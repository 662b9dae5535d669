#pragma once

#include <algorithm>
#include <cstddef>

#include "parifold/decoder_options.hpp"
#include "plan/batch.hpp"

namespace parifold {

// The caller's limit on the frames in flight.
class FrameLimit {
 public:
  explicit FrameLimit(const DecoderOptions& options)
      : most_(options.frames_in_flight > 0 ? options.frames_in_flight : kMostInALaunch) {}

  std::size_t cap(std::size_t frames) const { return std::min(frames, most_); }

  // Calls `visit(part)` for parts of the batch that keep to it.
  template <class Visit>
  void for_each_part(const Batch& batch, Visit visit) const {
    for (std::size_t first = 0; first < batch.frames; first += most_)
      visit(batch.part(first, cap(batch.frames - first)));
  }

 private:
  // A GPU counts a launch's blocks in 31 bits.
  static constexpr std::size_t kMostInALaunch = std::size_t{1} << 30;

  std::size_t most_;
};

}  // namespace parifold
