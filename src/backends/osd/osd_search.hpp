// One pass of OSD on the host: the likeliest words that few flips of the free variables give.
#pragma once

#include <vector>

#include "backends/osd/elimination.hpp"
#include "backends/osd/osd_frame.hpp"

namespace parifold {

class OsdSearch {
 public:
  // `columns` is the transposed matrix, and must outlive this.
  OsdSearch(const SparseMatrix& columns, std::uint32_t order)
      : order_(order),
        elimination_(columns),
        base_(columns.rows()),
        row_costs_(columns.columns()) {}

  // Keeps the `wanted` likeliest candidates, at most kSlabColumns, and returns how many there are.
  // There are none if no word has the frame's syndrome and known bits.
  std::size_t run(const common::OsdFrame& frame, std::size_t wanted);

  // Candidates are numbered from the likeliest, whose sum of its ones' LLRs is the least.
  double weight_of(std::size_t candidate) const { return base_weight_ + best_[candidate].cost; }
  // Writes a byte for each variable.
  void write_word(std::size_t candidate, std::span<std::uint8_t> word);
  // Whether the input says nothing about some free variable, so that the words are guesses.
  bool has_guessed() const { return has_guessed_; }

 private:
  static constexpr std::uint32_t kNoFlip = ~0U;

  struct OsdCandidate {
    // What it adds to the base's weight.
    float cost;
    // The free variables that it flips.
    std::array<std::uint32_t, 2> flips;
  };

  bool find_base(const common::OsdFrame& frame);
  void try_flips(const common::OsdFrame& frame, std::span<const std::uint32_t> variables,
                 bool in_pairs);
  void try_pairs(std::span<const std::uint32_t> variables, std::span<const float> costs);
  void offer(const OsdCandidate& candidate) {
    if (candidate.cost < cost_to_beat_) keep(candidate);
  }
  void keep(const OsdCandidate& candidate);

  std::uint32_t order_;
  Elimination elimination_;
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint32_t> in_order_;
  // The word of order 0, whose free variables have their posteriors' signs.
  std::vector<std::uint8_t> base_;
  double base_weight_ = 0;
  bool has_guessed_ = false;
  // The cost of flipping each row's pivot.
  std::vector<float> row_costs_;
  std::vector<float> overlaps_;
  std::vector<OsdCandidate> best_;
  std::size_t wanted_ = 0;
  float cost_to_beat_ = 0;
  // Whether the slab has a column for each of the best candidates.
  bool has_candidates_in_slab_ = false;
};

}  // namespace parifold
