// OSD's hot loops, for the best instructions that this CPU has. A slab is a few hundred columns of
// a matrix, as packed rows.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace parifold {

constexpr std::size_t kSlabColumns = 512;

struct alignas(64) SlabRow {
  std::array<std::uint64_t, kSlabColumns / 64> words;

  bool has(std::size_t column) const { return (words[column / 64] >> column % 64 & 1) != 0; }
  void flip(std::size_t column) { words[column / 64] ^= std::uint64_t{1} << column % 64; }
  bool is_zero() const {
    std::uint64_t any = 0;
    for (const std::uint64_t word : words) any |= word;
    return any == 0;
  }
  template <class Visit>
  void for_each_one(Visit visit) const {
    for (std::size_t i = 0; i < words.size(); ++i) {
      for (std::uint64_t left = words[i]; left != 0; left &= left - 1)
        visit(64 * i + static_cast<std::size_t>(std::countr_zero(left)));
    }
  }
};

// Some of the 32 rows from `first` on.
struct RowSet {
  std::uint32_t first;
  std::uint32_t mask;
};

struct SlabPivot {
  std::uint32_t variable;
  std::uint32_t row;
  // The run of RowSets to which its row is added.
  std::size_t first_set;
  std::size_t end_of_sets;
};

void add_pivot_rows(std::span<const SlabPivot> pivots, const RowSet* sets, SlabRow* slab);

// Adds `cost` to overlaps[a * stride + b] for each pair a <= b of the row's ones, and perhaps for
// some b < a. No one lies past `stride`, which is a multiple of kOverlapStep.
constexpr std::size_t kOverlapStep = 16;
void add_overlaps(const SlabRow& row, float cost, std::size_t stride, float* overlaps);

}  // namespace parifold
