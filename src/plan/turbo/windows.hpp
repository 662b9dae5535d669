// The windows of a turbo block, and the workspace that CUDA's 16-bit kernel has for one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/bits.hpp"
#include "plan/round.hpp"
#include "plan/turbo/window_sizes.h"

namespace parifold::turbo {

constexpr std::uint32_t kSubwindowSteps = SUBWINDOW_STEPS;
constexpr std::uint32_t kWindowSubwindows = WINDOW_SUBWINDOWS;
constexpr std::uint32_t kWindowSteps = WINDOW_STEPS;
// The largest block fills the largest thread block.
constexpr std::uint32_t kMostWindows = 128;

PARIFOLD_PORTABLE constexpr std::uint32_t windows_of(std::uint32_t k) {
  return (k + kWindowSteps - 1) / kWindowSteps;
}

// On the chip, a window has two words for each step. One more keeps neighbours in separate banks.
constexpr std::uint32_t kWindowBytes = 4 * (2 * kWindowSteps + 1);

PARIFOLD_PORTABLE constexpr std::uint32_t address_of_bit(std::uint32_t bit) {
  return bit / kWindowSteps * kWindowBytes + bit % kWindowSteps * 4;
}

// Sixteen bits for each step: a value, or an entry of a table.
struct alignas(16) Subwindow {
  std::uint16_t steps[kSubwindowSteps];
};

// Subwindows lie so that the threads of a block, each at the same point of its window, read one
// row.
PARIFOLD_PORTABLE constexpr std::uint32_t place_of_subwindow(std::uint32_t windows,
                                                             std::uint32_t stream,
                                                             std::uint32_t subwindow) {
  return (stream * kWindowSubwindows + subwindow % kWindowSubwindows) * windows +
         subwindow / kWindowSubwindows;
}

class Workspace {
 public:
  PARIFOLD_PORTABLE Workspace(std::uint8_t* memory, std::uint32_t windows)
      : memory_(memory), windows_(windows) {}

  static Workspaces for_blocks(const CodeBlock& block, bool soft) {
    const Workspace one(nullptr, windows_of(block.k));
    Workspaces all = workspaces_for(block, sizeof(Half), soft);
    all.bytes = soft ? whole_lines(one.excess_at() + 2 * one.stream_bytes()) : one.beliefs_at();
    all.state_at = one.stream_bytes();
    all.llrs_at = 0;
    all.posteriors_at = one.excess_at();
    return all;
  }

  // The three streams, by `place_of_subwindow`, and then the tails' 12 values in two subwindows.
  PARIFOLD_PORTABLE Subwindow* channel() const { return at<Subwindow>(0); }
  PARIFOLD_PORTABLE std::uint32_t tail_place() const { return 3 * kWindowSubwindows * windows_; }
  PARIFOLD_PORTABLE BlockState& state() const { return *at<BlockState>(stream_bytes()); }
  // The k packed decisions.
  PARIFOLD_PORTABLE std::uint8_t* bits() const { return at<std::uint8_t>(bits_at()); }

  // The rest is there only for soft output. Posteriors lie as the channel's values do, but those
  // of the first stream are in the second encoder's order.
  PARIFOLD_PORTABLE Subwindow* beliefs() const { return at<Subwindow>(beliefs_at()); }
  // For each variable, the part of its LLR that was too large for the decoder. The posteriors
  // are added to it.
  PARIFOLD_PORTABLE float* excess() const { return at<float>(excess_at()); }

 private:
  template <class T>
  PARIFOLD_PORTABLE T* at(std::uint32_t offset) const {
    return reinterpret_cast<T*>(memory_ + offset);
  }
  PARIFOLD_PORTABLE static std::uint32_t whole_lines(std::uint32_t bytes) {
    return (bytes + 127) / 128 * 128;
  }
  PARIFOLD_PORTABLE std::uint32_t stream_bytes() const {
    return (tail_place() + 2) * sizeof(Subwindow);
  }
  PARIFOLD_PORTABLE std::uint32_t bits_at() const { return stream_bytes() + sizeof(BlockState); }
  PARIFOLD_PORTABLE std::uint32_t beliefs_at() const {
    return whole_lines(bits_at() + kWindowSubwindows * windows_ + 4);
  }
  PARIFOLD_PORTABLE std::uint32_t excess_at() const { return beliefs_at() + stream_bytes(); }

  std::uint8_t* memory_;
  std::uint32_t windows_;
};

// The group's table from `step_addresses`.
PARIFOLD_PORTABLE inline const Subwindow* addresses_of(const BlockGroup& group) {
  return static_cast<const Subwindow*>(group.tables);
}

}  // namespace parifold::turbo
