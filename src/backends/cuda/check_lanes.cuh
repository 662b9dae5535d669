// Which lanes of a warp work on one check. Each has some of its edges.
#pragma once

#include "backends/cuda/frame_io.cuh"

namespace parifold::cuda {

struct OneLane {
  static constexpr bool kShares = false;
};

// They lie `distance` apart, all over the warp.
struct SeveralLanes {
  static constexpr bool kShares = true;

  // The lanes of the warp that have work.
  unsigned present;
  unsigned distance;

  // `own` of all the check's other lanes, joined. T is made of 32-bit words.
  template <class T, class Join>
  __device__ T of_the_others(T own, T nothing, Join join) const {
    T others = nothing;
#pragma unroll 1
    for (unsigned across = distance; across < kWarpSize; across *= 2) {
      const T theirs = swapped(own, across);
      others = join(others, theirs);
      own = join(own, theirs);
    }
    return others;
  }

  __device__ std::uint32_t parity_of_all(std::uint32_t bits) const {
#pragma unroll 1
    for (unsigned across = distance; across < kWarpSize; across *= 2) bits ^= swapped(bits, across);
    return bits;
  }

 private:
  template <class T>
  __device__ T swapped(T value, unsigned across) const {
    std::uint32_t words[sizeof value / sizeof(std::uint32_t)];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (std::uint32_t& word : words)
      word = __shfl_xor_sync(present, word, static_cast<int>(across));
    memcpy(&value, words, sizeof value);
    return value;
  }
};

}  // namespace parifold::cuda
