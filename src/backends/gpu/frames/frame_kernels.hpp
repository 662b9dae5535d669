#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>

#include "backends/device.hpp"
#include "backends/gpu/frames/frame_types.h"
#include "core/bits.hpp"

// The kernels of bit_kernels.cl and simulation_kernels.cl.
#define FRAME_STEPS(X) \
  X(slice_bits)        \
  X(add_up)            \
  X(pack_bits)         \
  X(pack_bytes)        \
  X(unpack_bytes)      \
  X(find_observables)  \
  X(map_symbols) X(disturb_symbols) X(draw_words) X(score_frames) X(receive_bits) X(receive_qam)

namespace parifold {

#define NAME_FRAME_STEP(name) name,
enum class FrameStep : std::uint8_t { FRAME_STEPS(NAME_FRAME_STEP) };

// Those kernels, on one device.
class FrameKernels {
 public:
  virtual ~FrameKernels() = default;

  // A work-item takes `per_item` of the `count` rows or bits, in `frames_per_item` of the facts'
  // frames. A buffer starts an allocation, unless the kernel adds its offset.
  void launch(Queue queue, FrameStep step, common::LaunchFacts facts, std::size_t count,
              std::size_t per_item, std::size_t frames_per_item,
              std::initializer_list<const void*> buffers) {
    facts.count = static_cast<std::uint32_t>(count);
    launch_items(queue, step, ceil_div(count, per_item) * ceil_div(facts.frames, frames_per_item),
                 facts, buffers);
  }

  // Between packed frames of so many bits and a byte for each bit, the way that `step` says.
  void convert_bits(Queue queue, FrameStep step, std::size_t frames, std::size_t bits,
                    const void* from, void* to) {
    // A kernel numbers its work-items in 32 bits.
    const std::size_t most = ceil_div(std::size_t{1} << 30, ceil_div(bits, 8));
    const bool packs = step == FrameStep::pack_bytes;
    for (std::size_t first = 0; first < frames; first += most) {
      common::LaunchFacts facts{};
      facts.frames = static_cast<std::uint32_t>(std::min(most, frames - first));
      launch(queue, step, facts, bits, 8, 1,
             {static_cast<const std::byte*>(from) + first * (packs ? bits : ceil_div(bits, 8)),
              static_cast<std::byte*>(to) + first * (packs ? ceil_div(bits, 8) : bits)});
    }
  }

 private:
  virtual void launch_items(Queue queue, FrameStep step, std::size_t items,
                            common::LaunchFacts facts, std::span<const void* const> buffers) = 0;
};

}  // namespace parifold
