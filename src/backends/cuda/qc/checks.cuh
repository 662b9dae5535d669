// A thread block's thread reads and writes the edges of one check.
#pragma once

#include "backends/cuda/qc/ring.cuh"
#include "backends/cuda/rules/pair_rules.cuh"

namespace parifold::cuda {

// Some edges of a check, in registers, as the pairs of pair_rules.cuh.
template <class Frames, std::size_t kCount>
struct CheckEdges {
  static constexpr unsigned kPairs = Frames::kFrames == 2 ? kCount : (kCount + 1) / 2;
  static constexpr unsigned kWords = (kPairs + 1) / 2;

  std::array<std::uint32_t, kCount> addresses;
  Halves<kPairs> messages;
  Halves<kPairs> incoming;

  template <class WordAt>
  __device__ __forceinline__ void unpack(WordAt word_at) {
#pragma unroll
    for (unsigned j = 0; j < kPairs; j += 2) {
      __half2 none;
      widen(word_at(j / 2), messages[j], j + 1 < kPairs ? messages[j + 1] : none);
    }
  }

  // A posterior must get the very message that will be taken out of it, so this comes before
  // `write`.
  __device__ __forceinline__ std::array<std::uint32_t, kWords> pack() {
    std::array<std::uint32_t, kWords> words;
#pragma unroll
    for (unsigned j = 0; j < kPairs; j += 2) {
      __half2 none = pair_of(0);
      __half2& second = j + 1 < kPairs ? messages[j + 1] : none;
      words[j / 2] = narrowed(messages[j], second);
      widen(words[j / 2], messages[j], second);
    }
    return words;
  }

  template <class Rule>
  __device__ __forceinline__ void read(const Rule& rule) {
    const auto value = [&](unsigned edge) {
      return edge < kCount ? load_value<Frames>(addresses[edge]) : certain_zeros();
    };
#pragma unroll
    for (unsigned j = 0; j < kPairs; ++j) {
      const __half2 posteriors =
          Frames::kFrames == 2
              ? value(j)
              : pair_of(__byte_perm(bits_of(value(2 * j)), bits_of(value(2 * j + 1)), 0x5410));
      incoming[j] = rule.without(posteriors, messages[j]);
    }
  }

  template <class Rule>
  __device__ __forceinline__ void write(const Rule& rule) const {
#pragma unroll
    for (unsigned j = 0; j < kCount; ++j) {
      const unsigned pair = Frames::kFrames == 2 ? j : j / 2;
      const __half2 posteriors = rule.with(incoming[pair], messages[pair]);
      store_value<Frames>(addresses[j], Frames::kFrames == 1 && j % 2 == 1
                                            ? pair_of(bits_of(posteriors) >> 16)
                                            : posteriors);
    }
  }
};

}  // namespace parifold::cuda
