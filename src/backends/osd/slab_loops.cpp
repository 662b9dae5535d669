#include "backends/osd/slab_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/osd/slab_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void add_pivot_rows(std::span<const SlabPivot> pivots, const RowSet* sets, SlabRow* slab) {
  constexpr hn::CappedTag<std::uint64_t, kSlabColumns / 64> kTag;
  for (const SlabPivot& pivot : pivots) {
    const SlabRow from = slab[pivot.row];
    if (from.is_zero()) continue;
    for (const RowSet set : std::span(sets + pivot.first_set, sets + pivot.end_of_sets)) {
      for (std::uint32_t left = set.mask; left != 0; left &= left - 1) {
        std::uint64_t* const to = slab[set.first + std::countr_zero(left)].words.data();
        for (std::size_t i = 0; i < from.words.size(); i += hn::MaxLanes(kTag))
          hn::Store(hn::Xor(hn::Load(kTag, to + i), hn::Load(kTag, &from.words[i])), kTag, to + i);
      }
    }
  }
}

void add_overlaps(const SlabRow& row, float cost, std::size_t stride, float* overlaps) {
  constexpr hn::CappedTag<float, kOverlapStep> kTag;
  constexpr std::size_t kLanes = hn::MaxLanes(kTag);
  alignas(64) std::array<float, kSlabColumns> costs;
  for (std::size_t b = 0; b < stride; b += kLanes) {
    const std::uint64_t ones = row.words[b / 64] >> b % 64;
    const auto mask = hn::LoadMaskBits(kTag, reinterpret_cast<const std::uint8_t*>(&ones));
    hn::Store(hn::IfThenElseZero(mask, hn::Set(kTag, cost)), kTag, &costs[b]);
  }
  for (std::size_t word = 0; 64 * word < stride; ++word) {
    for (std::uint64_t left = row.words[word]; left != 0; left &= left - 1) {
      float* const of_a = overlaps + (64 * word + std::countr_zero(left)) * stride;
      // All the ones of a word start at one place, so that the loop's length is predicted.
      for (std::size_t b = 64 * word; b < stride; b += kLanes)
        hn::StoreU(hn::LoadU(kTag, of_a + b) + hn::Load(kTag, &costs[b]), kTag, of_a + b);
    }
  }
}

}  // namespace parifold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold {

HWY_EXPORT(add_pivot_rows);
HWY_EXPORT(add_overlaps);

void add_pivot_rows(std::span<const SlabPivot> pivots, const RowSet* sets, SlabRow* slab) {
  HWY_DYNAMIC_DISPATCH(add_pivot_rows)(pivots, sets, slab);
}

void add_overlaps(const SlabRow& row, float cost, std::size_t stride, float* overlaps) {
  HWY_DYNAMIC_DISPATCH(add_overlaps)(row, cost, stride, overlaps);
}

}  // namespace parifold
#endif
