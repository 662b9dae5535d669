// A standard's quasi-cyclic code, whose message is its first variables.
#pragma once

#include <mutex>

#include "codes/graph/circulant_algebra.hpp"
#include "codes/graph/quasi_cyclic.hpp"
#include "codes/graph/row_order.hpp"

namespace parifold {

// Min-sum sends max(scale * least magnitude - offset, 0).
struct MinSumCorrection {
  float scale = 1;
  float offset = 0;
};

// Adaptive min-sum's scale for DVB and for a user's matrix. The lower the rate, the more of a code
// is checks of low degree, along which a message must last.
constexpr float adaptive_scale_at(double rate) {
  return rate < 0.46 ? 1 : rate < 0.57 ? 0.91F : rate < 0.68 ? 0.875F : 0.83F;
}

// How the parity is found. In all but the staircase, some of its blocks are worked out first, and
// each of the rest is then the one unknown block of some row.
enum class ParityForm : std::uint8_t {
  dual_diagonal,  // The sum of the core rows has only the first block.
  staircase,      // Each bit is the one before it plus some message bits.
  invertible,     // The last four blocks come from the inverse of the matrix's parity part.
  generated,      // All come from a generator matrix.
};

// Makes the product of `target` with its block equal to the sum of the terms' products with theirs.
struct ParityStep {
  Circulant target;
  std::vector<Circulant> terms;
};

class StandardLdpc {
 public:
  struct Description {
    QuasiCyclic matrix;
    ParityForm form = ParityForm::dual_diagonal;
    MinSumCorrection correction = {};
    // Adaptive min-sum's, as bench/search_rule.cpp finds it.
    float adaptive_scale = 0.875F;
    // The default for the layered schedule.
    int iterations = 25;
    // The variables that are never sent.
    std::vector<std::uint32_t> punctured = {};
    // The first rows, which are enough to check the message; 0 for all. Each other row has a
    // parity block of its own, which is its last.
    std::size_t core_rows = 0;
    // For each parity block, what each message block is multiplied by.
    CirculantMatrix generator = {};
  };

  static constexpr std::size_t kInvertedBlocks = 4;

  explicit StandardLdpc(Description description);

  const QuasiCyclic& matrix() const { return description_.matrix; }
  ParityForm form() const { return description_.form; }
  const MinSumCorrection& correction() const { return description_.correction; }
  float adaptive_scale() const { return description_.adaptive_scale; }
  int iterations() const { return description_.iterations; }
  const RowOrder& row_order() const { return row_order_; }
  std::size_t core_rows() const { return description_.core_rows; }
  std::size_t k() const { return matrix().variables() - matrix().checks(); }

  // They find what the inverse or the generator does not. For the staircase, each leaves a row's
  // sum over the message in that row's parity block.
  const std::vector<ParityStep>& parity_steps() const { return steps_; }
  // Empty unless the form is `generated`.
  const CirculantMatrix& generator() const { return description_.generator; }
  // Only if the form is `invertible`. The first call works it out.
  const CirculantMatrix& parity_inverse() const;

  // Writes all the variables into `word` from bit `first` on. Both are packed.
  void encode(const std::uint8_t* message, std::uint8_t* word, std::size_t first) const;

 private:
  Description description_;
  RowOrder row_order_;
  std::vector<ParityStep> steps_;
  mutable std::once_flag inverted_;
  mutable CirculantMatrix parity_inverse_;
};

}  // namespace parifold
