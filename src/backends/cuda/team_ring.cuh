// A thread's view of its team's on-chip memory.
#pragma once

#include <array>

#include "backends/cuda/half_pairs.cuh"
#include "plan/team_types.hpp"

namespace parifold::cuda {

template <class T>
__device__ T& on_chip(std::uint32_t address) {
  extern __shared__ uint4 chip[];
  return *reinterpret_cast<T*>(reinterpret_cast<std::byte*>(chip) + address);
}

// How many frames a value holds. Arithmetic is on both halves either way. A duo is the 8-bit
// messages of two edges.
struct TwoFrames {
  static constexpr unsigned kFrames = 2;
  using Value = std::uint32_t;
  using Duo = std::uint32_t;

  // Rounds the messages to what the duo holds.
  static __device__ Duo pack(__half2& first, __half2& second) {
    const Duo duo = narrowed(first, second);
    unpack(duo, first, second);
    return duo;
  }
  static __device__ void unpack(Duo duo, __half2& first, __half2& second) {
    widen(duo, first, second);
  }
};

struct OneFrame {
  static constexpr unsigned kFrames = 1;
  using Value = std::uint16_t;
  using Duo = std::uint16_t;

  static __device__ Duo pack(__half2& first, __half2& second) {
    const auto duo = static_cast<Duo>(narrowed(__lows2half2(first, second), pair_of(0)));
    unpack(duo, first, second);
    return duo;
  }
  static __device__ void unpack(Duo duo, __half2& first, __half2& second) {
    widen(duo, first, second);
    second = __high2half2(first);
  }
};

template <class Frames>
__device__ __half2 load_value(std::uint32_t address) {
  return pair_of(on_chip<typename Frames::Value>(address));
}

template <class Frames>
__device__ void store_value(std::uint32_t address, __half2 value) {
  on_chip<typename Frames::Value>(address) = static_cast<typename Frames::Value>(bits_of(value));
}

__device__ inline __half2 certain_zeros() { return pair_of(0x7C007C00U); }

class Ring {
 public:
  __device__ explicit Ring(const TeamLayout& layout)
      : own_(threadIdx.x * layout.pitch),
        turned_back_(own_ - layout.threads * layout.pitch),
        offsets_at_(layout.offsets_at) {}

  // Of this thread's record.
  __device__ std::uint32_t own() const { return own_; }

  // One of the two sums is outside the ring, and as an unsigned number it is the larger.
  __device__ std::uint32_t address(std::uint32_t offset) const {
    return min(own_ + offset, turned_back_ + offset);
  }

  __device__ uint4 offsets(std::uint32_t quad) const {
    return on_chip<uint4>(offsets_at_ + quad * sizeof(uint4));
  }

  template <std::size_t kCount>
  __device__ void locate(std::uint32_t first_quad,
                         std::array<std::uint32_t, kCount>& addresses) const {
#pragma unroll
    for (unsigned first = 0; first < kCount; first += kQuadEdges) {
      const uint4 quad = offsets(first_quad + first / kQuadEdges);
      const std::array each = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
      for (unsigned j = 0; j < kQuadEdges; ++j) {
        if (first + j < kCount) addresses[first + j] = address(each[j]);
      }
    }
  }

 private:
  std::uint32_t own_;
  std::uint32_t turned_back_;
  std::uint32_t offsets_at_;
};

// Which part of which frames a thread has.
struct Seat {
  std::uint32_t lane;
  std::uint32_t stack;

  __device__ explicit Seat(const TeamLayout& layout)
      : lane(threadIdx.x / layout.stacks), stack(threadIdx.x % layout.stacks) {}
};

}  // namespace parifold::cuda
