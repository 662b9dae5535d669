#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "backends/device.hpp"
#include "backends/keys/key_frame.h"
#include "core/bits.hpp"

namespace parifold {

// Runs backends/keys/steps.cl on one device.
class KeyKernels {
 public:
  virtual ~KeyKernels() = default;

  // `arena` is an allocation of device memory that starts with a copy of `frames`.
  virtual void run(Queue queue, std::uint32_t step, void* arena,
                   std::span<const common::KeyFrame> frames) = 0;

 protected:
  // For a GPU. The threads that update checks take a block row in equal turns.
  static unsigned threads_for(std::uint32_t step, std::span<const common::KeyFrame> frames) {
    const std::size_t most = MOST_KEY_THREADS(step);
    if (step != KEY_DECODE && step < KEY_TO_TOTALS) return static_cast<unsigned>(most);
    const std::size_t z = std::ranges::max(frames, {}, &common::KeyFrame::z).z;
    return static_cast<unsigned>(round_up(ceil_div(z, ceil_div(z, most)), KEY_BUNDLE));
  }
  // Frames that are spread all have the same code.
  static unsigned groups_for(std::uint32_t step, std::span<const common::KeyFrame> frames) {
    const common::KeyFrame& frame = frames.front();
    const std::size_t pieces = step < KEY_TO_TOTALS ? 1
                               : step == KEY_LEAF_ROWS
                                   ? ceil_div(frame.spread_rows, LEAF_ROWS_IN_A_RUN)
                                   : frame.columns;
    return static_cast<unsigned>(pieces * frames.size());
  }
};

}  // namespace parifold
