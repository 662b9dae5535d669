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
  // For a GPU. The decoder's threads take a block row in equal turns.
  static unsigned threads_for(std::uint32_t step, std::span<const common::KeyFrame> frames) {
    if (step != KEY_DECODE) return MOST_KEY_THREADS;
    const std::size_t z = std::ranges::max(frames, {}, &common::KeyFrame::z).z;
    return static_cast<unsigned>(round_up(ceil_div(z, ceil_div(z, MOST_KEY_THREADS)), KEY_BUNDLE));
  }
};

}  // namespace parifold
