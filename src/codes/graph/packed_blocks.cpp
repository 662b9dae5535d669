#include "codes/graph/packed_blocks.hpp"

#include <algorithm>
#include <utility>

namespace parifold {

void PackedBlocks::start(std::size_t z, std::size_t blocks) {
  z_ = z;
  sum_.assign(ceil_div(z, 8 * sizeof(Vector)), Vector{});
  stride_ = round_up(ceil_div(2 * z, 8), sizeof(Vector));
  // Vectors read past the last block.
  blocks_.resize(blocks * stride_ + 3 * sizeof(Vector));
}

void PackedBlocks::set(std::size_t block, const std::uint8_t* packed, std::size_t from) {
  copy_bits(packed, from, z_, &blocks_[block * stride_], 0);
  copy_bits(packed, from, z_, &blocks_[block * stride_], z_);
}

// Shifts that are equal modulo 8 are added up in whole bytes, and then moved into place together.
void PackedBlocks::add_product(std::size_t block, std::span<const std::uint8_t> shifts) {
  for (std::size_t skipped = 0; skipped < 8; ++skipped) {
    unshifted_.assign(sum_.size() + 1, Vector{});
    for (std::size_t shift = skipped; shift < z_; shift += 8) {
      if (shifts[shift] == 0) continue;
      const std::uint8_t* bytes = bytes_of(block) + shift / 8;
      for (Vector& part : unshifted_) part ^= load(std::exchange(bytes, bytes + sizeof(Vector)));
    }
    add_bits(reinterpret_cast<const std::uint8_t*>(unshifted_.data()), skipped);
  }
}

void PackedBlocks::solve_for(std::size_t block, std::size_t shift) {
  set(block, reinterpret_cast<const std::uint8_t*>(sum_.data()), 0);
  std::ranges::fill(sum_, Vector{});
  if (shift == 0) return;
  add(block, z_ - shift);
  solve_for(block);
}

}  // namespace parifold
