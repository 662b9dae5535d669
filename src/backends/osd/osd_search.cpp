#include "backends/osd/osd_search.hpp"

#include <algorithm>
#include <utility>

#include "core/bits.hpp"

namespace parifold {

static_assert(common::kMostPairedVariables == kSlabColumns);

std::size_t OsdSearch::run(const common::OsdFrame& frame, std::size_t wanted) {
  keys_.resize(base_.size());
  for (std::uint32_t i = 0; i < keys_.size(); ++i) keys_[i] = key_of(frame, i);
  std::erase_if(keys_, common::is_known);
  std::ranges::sort(keys_);
  in_order_.assign(keys_.begin(), keys_.end());
  elimination_.eliminate(in_order_);
  if (!find_base(frame)) return 0;

  const std::span<const std::uint32_t> free = elimination_.free_variables();
  has_guessed_ = !free.empty() && frame.posteriors[free.front()] == 0;
  has_candidates_in_slab_ = false;
  wanted_ = wanted;
  cost_to_beat_ = INFINITY;
  best_.clear();
  keep({0, {kNoFlip, kNoFlip}});
  for (std::size_t first = 0; order_ != 0 && first < free.size(); first += kSlabColumns)
    try_flips(frame, free.subspan(first, std::min(kSlabColumns, free.size() - first)),
              order_ == 2 && first == 0);
  return best_.size();
}

// Starts from the posteriors' signs, and flips the pivots that mend the checks.
bool OsdSearch::find_base(const common::OsdFrame& frame) {
  const std::span<SlabRow> slab = elimination_.slab();
  elimination_.clear_slab();
  for (std::uint32_t i = 0; i < base_.size(); ++i) {
    base_[i] = frame.posteriors[i] < 0 ? 1 : 0;
    if (base_[i] != 0) elimination_.add_to_slab(i, 0);
  }
  for (std::size_t row = 0; frame.syndrome != nullptr && row < slab.size(); ++row) {
    if (get_bit(frame.syndrome, row)) slab[row].flip(0);
  }
  elimination_.reduce_slab();
  for (std::size_t row = 0; row < slab.size(); ++row) {
    if (slab[row].has(0) && !elimination_.has_pivot(row)) return false;
  }
  for (const SlabPivot& pivot : elimination_.pivots()) {
    std::uint8_t& bit = base_[pivot.variable];
    bit ^= slab[pivot.row].has(0) ? 1 : 0;
    row_costs_[pivot.row] = common::cost_of_flipping(frame.llrs[pivot.variable], bit != 0);
  }
  base_weight_ = 0;
  for (std::size_t i = 0; i < base_.size(); ++i)
    base_weight_ += static_cast<float>(base_[i]) * frame.llrs[i];
  return true;
}

void OsdSearch::try_flips(const common::OsdFrame& frame, std::span<const std::uint32_t> variables,
                          bool in_pairs) {
  elimination_.reduce(variables);
  std::array<float, kSlabColumns> costs;
  for (std::size_t a = 0; a < variables.size(); ++a)
    costs[a] = common::cost_of_flipping(frame.llrs[variables[a]], base_[variables[a]] != 0);
  const std::span<const SlabRow> slab = elimination_.slab();
  for (const SlabPivot& pivot : elimination_.pivots())
    slab[pivot.row].for_each_one(
        [&, cost = row_costs_[pivot.row]](std::size_t a) { costs[a] += cost; });
  for (std::size_t a = 0; a < variables.size(); ++a) offer({costs[a], {variables[a], kNoFlip}});
  if (in_pairs) try_pairs(variables, costs);
}

// A pair costs what its two flips do, but for the pivots that both would flip.
void OsdSearch::try_pairs(std::span<const std::uint32_t> variables, std::span<const float> costs) {
  const std::size_t stride = round_up(variables.size(), kOverlapStep);
  overlaps_.assign(variables.size() * stride, 0);
  for (const SlabPivot& pivot : elimination_.pivots()) {
    const SlabRow& row = elimination_.slab()[pivot.row];
    if (!row.is_zero()) add_overlaps(row, 2 * row_costs_[pivot.row], stride, overlaps_.data());
  }
  for (std::size_t a = 0; a < variables.size(); ++a) {
    const float* const overlaps = &overlaps_[a * stride];
    for (std::size_t b = a + 1; b < variables.size(); ++b)
      offer({costs[a] + costs[b] - overlaps[b], {variables[a], variables[b]}});
  }
}

void OsdSearch::keep(const OsdCandidate& candidate) {
  if (best_.size() == wanted_) best_.pop_back();
  best_.insert(std::ranges::upper_bound(best_, candidate.cost, {}, &OsdCandidate::cost), candidate);
  if (best_.size() == wanted_) cost_to_beat_ = best_.back().cost;
}

void OsdSearch::write_word(std::size_t candidate, std::span<std::uint8_t> word) {
  if (!std::exchange(has_candidates_in_slab_, true)) {
    elimination_.clear_slab();
    for (std::size_t column = 0; column < best_.size(); ++column) {
      for (const std::uint32_t variable : best_[column].flips) {
        if (variable != kNoFlip) elimination_.add_to_slab(variable, column);
      }
    }
    elimination_.reduce_slab();
  }
  std::ranges::copy(base_, word.begin());
  for (const std::uint32_t variable : best_[candidate].flips) {
    if (variable != kNoFlip) word[variable] ^= 1;
  }
  for (const SlabPivot& pivot : elimination_.pivots())
    word[pivot.variable] ^= elimination_.slab()[pivot.row].has(candidate) ? 1 : 0;
}

}  // namespace parifold
