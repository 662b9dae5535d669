// Every encoder here is affine, so each is a list of sums of bits. A device runs that list on
// slices, which hold one bit of 32 frames, and needs no code for any family.
#pragma once

#include <span>
#include <vector>

#include "backends/gpu/frames/frame_types.h"

namespace parifold {

using Slice = std::uint32_t;
using Slices = std::vector<Slice>;

// Each slice is written once.
class XorProgram {
 public:
  // The first slices are the inputs.
  explicit XorProgram(std::size_t inputs);

  Slice zero() const { return zero_; }
  Slice one() const { return one_; }
  Slice sum(std::span<const Slice> terms);
  // Element i is the sum of the terms up to i.
  Slices running_sums(std::span<const Slice> terms);
  // Returns the first of the copies, which follow one another.
  Slice copy(std::span<const Slice> slices);
  // Element i is the sum of the slices that lie i after the terms, all within copies.
  Slices sliding_sums(std::span<const Slice> terms, std::uint32_t count);

  std::size_t slices() const { return stage_after_.size(); }
  // A row reads only what earlier stages wrote.
  const std::vector<std::vector<common::XorRow>>& stages() const { return stages_; }
  const Slices& terms() const { return terms_; }

 private:
  // Adds a row that sums the terms from `first_term` to the last.
  Slice add_row(std::size_t first_term, std::uint32_t offset, std::size_t stage);
  std::size_t first_stage_for(std::span<const Slice> terms) const;

  // For each slice, the first stage that may read it.
  std::vector<std::uint16_t> stage_after_;
  std::vector<std::vector<common::XorRow>> stages_;
  Slices terms_;
  Slice zero_;
  Slice one_;
};

}  // namespace parifold
