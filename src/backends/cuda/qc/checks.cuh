// A team's thread reads and writes the edges of one check.
#pragma once

#include "backends/cuda/rules/pair_rules.cuh"
#include "backends/cuda/qc/ring.cuh"

namespace parifold::cuda {

// Some edges of a check, in registers.
template <class Frames, std::size_t kCount>
struct Edges {
  static constexpr unsigned kDuos = (kCount + 1) / 2;

  std::array<std::uint32_t, kCount> addresses;
  Halves<kCount> messages;
  Halves<kCount> incoming;

  template <class DuoAt>
  __device__ __forceinline__ void unpack(DuoAt duo_at) {
#pragma unroll
    for (unsigned j = 0; j < kCount; j += 2) {
      __half2 none;
      widen(duo_at(j / 2), messages[j], j + 1 < kCount ? messages[j + 1] : none);
    }
  }

  // A posterior must get the very message that will be taken out of it, so this comes before
  // `write`.
  __device__ __forceinline__ std::array<std::uint32_t, kDuos> pack() {
    std::array<std::uint32_t, kDuos> duos;
#pragma unroll
    for (unsigned j = 0; j < kCount; j += 2) {
      __half2 none = pair_of(0);
      __half2& second = j + 1 < kCount ? messages[j + 1] : none;
      duos[j / 2] = narrowed(messages[j], second);
      widen(duos[j / 2], messages[j], second);
    }
    return duos;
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
