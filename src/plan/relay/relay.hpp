// Relay-BP's legs and memory strengths, for every device. docs/algorithms/relay.md explains them.
#pragma once

#include <cstdint>
#include <vector>

#include "core/philox.h"

namespace parifold {

constexpr int kIterationsForRelay = 4000;

// A memory strength counts in these parts, so that integer kernels have it exactly.
constexpr float kWholeStrength = 32768;
constexpr std::int16_t kFirstLegsStrength = 4096;

// A leg gives variable v the strength at v plus the leg's offset, which is below this.
constexpr std::uint32_t kStrengthOffsets = 4096;

// They are uniform from -0.24 to 0.66.
inline std::vector<std::int16_t> draw_strengths(std::uint32_t variables, std::uint32_t seed) {
  constexpr int kLeast = -7864;
  constexpr int kRange = 29491;
  std::vector<std::int16_t> strengths(variables + kStrengthOffsets);
  for (std::uint32_t i = 0; i < strengths.size(); ++i) {
    const std::uint64_t draw = common::philox(i, 0, 0, 0, seed).word[0];
    strengths[i] = static_cast<std::int16_t>(kLeast + static_cast<int>(draw * kRange >> 32));
  }
  return strengths;
}

// One frame's way through its legs.
class RelayProgress {
 public:
  PARIFOLD_PORTABLE std::uint32_t iterations() const { return iterations_; }
  PARIFOLD_PORTABLE bool is_in_first_leg() const { return leg_ == 0; }
  PARIFOLD_PORTABLE bool starts_a_leg() const { return iterations_in_leg_ == 0; }
  PARIFOLD_PORTABLE std::uint32_t strength_offset() const { return leg_ % kStrengthOffsets; }
  PARIFOLD_PORTABLE bool has_a_solution() const { return solutions_ != 0; }

  // Notes that all checks hold. `weight` is the sum of the input's LLRs over the word's ones.
  // Returns whether no earlier solution was as likely.
  PARIFOLD_PORTABLE bool add_solution(double weight) {
    is_solved_ = true;
    if (solutions_++ != 0 && weight >= least_weight_) return false;
    least_weight_ = weight;
    return true;
  }

  // Ends an iteration on a matrix of so many edges, and returns whether the frame needs another.
  PARIFOLD_PORTABLE bool goes_on(std::uint32_t most_iterations, std::uint32_t edges) {
    // A small code has other solutions nearby, and legs cost it little.
    const bool is_small = edges <= kMostEdgesOfASmallMatrix;
    // The first leg's first solution may come before its messages have settled.
    const bool has_settled = is_solved_ && (!is_in_first_leg() || solutions_ == 2);
    if (++iterations_ == most_iterations || (has_settled && is_in_first_leg() && !is_small) ||
        solutions_ == (is_small ? kSolutionsOfASmallMatrix : kSolutionsOfAHardFrame))
      return false;
    if (++iterations_in_leg_ == kLegIterations || has_settled) {
      ++leg_;
      iterations_in_leg_ = 0;
    }
    is_solved_ = false;
    return true;
  }

 private:
  static constexpr std::uint32_t kLegIterations = 20;
  static constexpr std::uint32_t kSolutionsOfAHardFrame = 9;
  static constexpr std::uint32_t kSolutionsOfASmallMatrix = 30;
  static constexpr std::uint32_t kMostEdgesOfASmallMatrix = 2048;

  std::uint32_t iterations_ = 0;
  std::uint32_t leg_ = 0;
  std::uint32_t iterations_in_leg_ = 0;
  std::uint32_t solutions_ = 0;
  bool is_solved_ = false;
  double least_weight_ = 0;
};

// The weight of a word for `RelayProgress`, added up variable by variable.
struct WordWeight {
  double weight = 0;
  // Variables that are undecided, or that contradict a known bit. A solution has none.
  std::uint32_t faults = 0;

  // A known bit's prior has the magnitude `certain`.
  template <class T>
  PARIFOLD_PORTABLE void add(T prior, T posterior, T certain) {
    if (posterior > 0 && prior > -certain) return;
    weight += posterior < 0 ? prior : 0;
    faults += posterior >= 0 || prior >= certain ? 1 : 0;
  }
};

}  // namespace parifold
