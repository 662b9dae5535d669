// How a GPU cuts a turbo block into windows, and the device memory that the block has meanwhile.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/bits.hpp"
#include "plan/round.hpp"

namespace parifold::turbo {

// An octet is 8 trellis steps, and every block size is a whole number of them. A thread runs one
// window of 6 octets; a block's last window may be shorter.
constexpr std::uint32_t kOctetSteps = 8;
constexpr std::uint32_t kWindowOctets = 6;
constexpr std::uint32_t kWindowSteps = kWindowOctets * kOctetSteps;
// The largest block fills the largest team.
constexpr std::uint32_t kLargestTeam = 128;

PARIFOLD_PORTABLE constexpr std::uint32_t windows_of(std::uint32_t k) {
  return (k + kWindowSteps - 1) / kWindowSteps;
}

// On the chip, a window has two words for each step. One more keeps neighbours in separate banks.
constexpr std::uint32_t kWindowBytes = 4 * (2 * kWindowSteps + 1);

PARIFOLD_PORTABLE constexpr std::uint32_t address_of_bit(std::uint32_t bit) {
  return bit / kWindowSteps * kWindowBytes + bit % kWindowSteps * 4;
}

PARIFOLD_PORTABLE constexpr std::uint32_t bit_at_address(std::uint32_t address) {
  return address / kWindowBytes * kWindowSteps + address % kWindowBytes / 4;
}

// Sixteen bits for each step: a value, or an entry of a table.
struct alignas(16) Octet {
  std::uint16_t steps[kOctetSteps];
};

// Octets lie so that the threads of a block, each at the same point of its window, read one row.
PARIFOLD_PORTABLE constexpr std::uint32_t place_of_octet(std::uint32_t windows,
                                                         std::uint32_t stream,
                                                         std::uint32_t octet) {
  return (stream * kWindowOctets + octet % kWindowOctets) * windows + octet / kWindowOctets;
}

class Slot {
 public:
  PARIFOLD_PORTABLE Slot(std::byte* memory, std::uint32_t windows)
      : memory_(memory), windows_(windows) {}

  PARIFOLD_PORTABLE static std::uint32_t bytes(std::uint32_t windows, bool soft) {
    const Slot slot(nullptr, windows);
    return soft ? whole_lines(slot.excess_at() + 2 * slot.stream_bytes()) : slot.beliefs_at();
  }

  PARIFOLD_PORTABLE static std::uint32_t state_at(std::uint32_t windows) {
    return Slot(nullptr, windows).stream_bytes();
  }

  // The three streams, by `place_of_octet`, and then the tails' 12 values in two octets.
  PARIFOLD_PORTABLE Octet* channel() const { return at<Octet>(0); }
  PARIFOLD_PORTABLE std::uint32_t tail_place() const { return 3 * kWindowOctets * windows_; }
  PARIFOLD_PORTABLE SlotState& state() const { return *at<SlotState>(stream_bytes()); }
  // The k packed decisions.
  PARIFOLD_PORTABLE std::uint8_t* bits() const { return at<std::uint8_t>(bits_at()); }

  // The rest is there only for soft output. Posteriors lie as the channel's values do, but those
  // of the first stream are in the second encoder's order.
  PARIFOLD_PORTABLE Octet* beliefs() const { return at<Octet>(beliefs_at()); }
  // For each variable, the part of its LLR that was too large for the decoder.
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
    return (tail_place() + 2) * sizeof(Octet);
  }
  PARIFOLD_PORTABLE std::uint32_t bits_at() const { return stream_bytes() + sizeof(SlotState); }
  PARIFOLD_PORTABLE std::uint32_t beliefs_at() const {
    return whole_lines(bits_at() + kWindowOctets * windows_);
  }
  PARIFOLD_PORTABLE std::uint32_t excess_at() const { return beliefs_at() + stream_bytes(); }

  std::byte* memory_;
  std::uint32_t windows_;
};

PARIFOLD_PORTABLE inline Slot slot_of(const BlockGroup& group, std::size_t index) {
  return {group.slot(index), windows_of(group.k)};
}

// From `step_addresses`.
PARIFOLD_PORTABLE inline const Octet* addresses_of(const BlockGroup& group) {
  return static_cast<const Octet*>(group.tables);
}

}  // namespace parifold::turbo
