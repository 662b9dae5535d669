// A thread block's thread reads and writes the edges of one check.
#pragma once

#include "backends/cuda/qc/ring.cuh"
#include "backends/cuda/rules/pair_rules.cuh"

namespace parifold::cuda {

// Some edges of a check, in registers.
template <class Frames, std::size_t kCount>
struct CheckEdges {
  static constexpr unsigned kEdgePairs = (kCount + 1) / 2;

  std::array<std::uint32_t, kCount> addresses;
  Halves<kCount> messages;
  Halves<kCount> incoming;

  template <class EdgePairAt>
  __device__ __forceinline__ void unpack(EdgePairAt edge_pair_at) {
#pragma unroll
    for (unsigned j = 0; j < kCount; j += 2) {
      __half2 none;
      widen(edge_pair_at(j / 2), messages[j], j + 1 < kCount ? messages[j + 1] : none);
    }
  }

  // A posterior must get the very message that will be taken out of it, so this comes before
  // `write`.
  __device__ __forceinline__ std::array<std::uint32_t, kEdgePairs> pack() {
    std::array<std::uint32_t, kEdgePairs> edge_pairs;
#pragma unroll
    for (unsigned j = 0; j < kCount; j += 2) {
      __half2 none = pair_of(0);
      __half2& second = j + 1 < kCount ? messages[j + 1] : none;
      edge_pairs[j / 2] = narrowed(messages[j], second);
      widen(edge_pairs[j / 2], messages[j], second);
    }
    return edge_pairs;
  }

  template <class Rule>
  __device__ __forceinline__ void read(const Rule& rule) {
#pragma unroll
    for (unsigned j = 0; j < kCount; ++j)
      incoming[j] = rule.without(load_value<Frames>(addresses[j]), messages[j]);
  }

  template <class Rule>
  __device__ __forceinline__ void write(const Rule& rule) const {
#pragma unroll
    for (unsigned j = 0; j < kCount; ++j)
      store_value<Frames>(addresses[j], rule.with(incoming[j], messages[j]));
  }
};

}  // namespace parifold::cuda
