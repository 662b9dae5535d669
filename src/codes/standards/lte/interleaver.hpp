#pragma once

#include <cstdint>
#include <span>

namespace parifold {

// pi(i) = (f1 i + f2 i^2) mod k.
struct Qpp {
  std::uint16_t k;
  std::uint16_t f1;
  std::uint16_t f2;
};

// All 188 block sizes, in rising order.
std::span<const Qpp> lte_block_sizes();

// The least size of at least `bits`, which is at most 6144.
const Qpp& lte_block_size_for(std::size_t bits);

// The bit that the second encoder reads at each step. The table lasts as long as the program.
std::span<const std::uint16_t> lte_interleaver(std::uint32_t k);

}  // namespace parifold
