#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/bits.hpp"

namespace parifold {

// Blocks of z packed bits, and a sum of their products with circulants. Each block is kept twice in
// a row, so that any shift of it is a run of bits, which vectors add up.
class PackedBlocks {
 public:
  // It keeps its memory. The blocks hold anything until they are set.
  void start(std::size_t z, std::size_t blocks);

  // Both take the place of the block's first bit among the packed ones.
  void set(std::size_t block, const std::uint8_t* packed, std::size_t from);
  void copy(std::size_t block, std::uint8_t* packed, std::size_t to) const {
    copy_bits(bytes_of(block), 0, z_, packed, to);
  }
  const std::uint8_t* bytes_of(std::size_t block) const { return &blocks_[block * stride_]; }

  // Adds the block's product with one circulant to the sum.
  void add(std::size_t block, std::size_t shift) {
    add_bits(bytes_of(block) + shift / 8, shift % 8);
  }
  // The same for a sum of circulants, which has a byte for each shift.
  void add_product(std::size_t block, std::span<const std::uint8_t> shifts);
  // Sets the block to that whose product with this circulant is the sum, and clears the sum.
  void solve_for(std::size_t block, std::size_t shift = 0);

 private:
  using Vector = std::uint64_t __attribute__((vector_size(16)));

  static Vector load(const std::uint8_t* bytes) {
    Vector vector;
    std::memcpy(&vector, bytes, sizeof vector);
    return vector;
  }

  // The masks keep each byte's bits apart from its neighbours'.
  void add_bits(const std::uint8_t* bytes, std::size_t skipped) {
    const std::uint64_t own = (0xFFU << skipped & 0xFF) * 0x0101010101010101U;
    for (Vector& sum : sum_) {
      sum ^= (load(bytes) << skipped & own) | (load(bytes + 1) >> (8 - skipped) & ~own);
      bytes += sizeof(Vector);
    }
  }

  std::size_t z_ = 0;
  std::size_t stride_ = 0;
  std::vector<std::uint8_t> blocks_;
  std::vector<Vector> sum_;
  std::vector<Vector> unshifted_;
};

}  // namespace parifold
