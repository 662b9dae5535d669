#include "runtime/encoding/xor_program.hpp"

#include <algorithm>

#include "core/bits.hpp"

namespace parifold {
namespace {

// A longer sum is a tree, so that many work-items share it.
constexpr std::size_t kMostTerms = 128;

std::span<const Slice> run_of(std::span<const Slice> terms, std::size_t first, std::size_t most) {
  return terms.subspan(first, std::min(most, terms.size() - first));
}

}  // namespace

// The inputs are drawn 32 at a time.
XorProgram::XorProgram(std::size_t inputs)
    : stage_after_(round_up(inputs, 32)), zero_(add_row(0, 0, 0)), one_(add_row(0, 1, 0)) {}

Slice XorProgram::sum(std::span<const Slice> terms) {
  if (terms.size() > kMostTerms) {
    Slices parts;
    for (std::size_t first = 0; first < terms.size(); first += kMostTerms)
      parts.push_back(sum(run_of(terms, first, kMostTerms)));
    return sum(parts);
  }
  const std::size_t first = terms_.size();
  std::ranges::remove_copy(terms, std::back_inserter(terms_), zero_);
  if (terms_.size() > first + 1)
    return add_row(first, 0, first_stage_for(std::span(terms_).subspan(first)));
  const Slice only = terms_.size() == first ? zero_ : terms_.back();
  terms_.resize(first);
  return only;
}

// Each run starts from the running sum of the runs' totals, so there are few stages.
Slices XorProgram::running_sums(std::span<const Slice> terms) {
  constexpr std::size_t kRun = 8;
  Slices before;
  for (std::size_t first = 0; first + kRun < terms.size(); first += kRun)
    before.push_back(sum(run_of(terms, first, kRun)));
  if (!before.empty()) before = running_sums(before);

  Slices sums;
  Slices so_far;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i % kRun == 0) so_far = {i == 0 ? zero_ : before[i / kRun - 1]};
    so_far.push_back(terms[i]);
    sums.push_back(sum(so_far));
  }
  return sums;
}

// All are in one stage, so that a sliding sum need look only at its terms.
Slice XorProgram::copy(std::span<const Slice> slices) {
  const auto first = static_cast<Slice>(stage_after_.size());
  const std::size_t stage = first_stage_for(slices);
  for (const Slice slice : slices) {
    terms_.push_back(slice);
    add_row(terms_.size() - 1, 0, stage);
  }
  return first;
}

Slices XorProgram::sliding_sums(std::span<const Slice> terms, std::uint32_t count) {
  const std::size_t first = terms_.size();
  const std::size_t stage = first_stage_for(terms);
  terms_.insert(terms_.end(), terms.begin(), terms.end());
  Slices sums;
  for (std::uint32_t offset = 0; offset < count; ++offset)
    sums.push_back(add_row(first, offset, stage));
  return sums;
}

Slice XorProgram::add_row(std::size_t first_term, std::uint32_t offset, std::size_t stage) {
  const auto target = static_cast<Slice>(stage_after_.size());
  stage_after_.push_back(static_cast<std::uint16_t>(stage + 1));
  if (stage == stages_.size()) stages_.emplace_back();
  stages_[stage].push_back({.target = target,
                            .first_term = static_cast<std::uint32_t>(first_term),
                            .terms = static_cast<std::uint32_t>(terms_.size() - first_term),
                            .offset = offset});
  return target;
}

std::size_t XorProgram::first_stage_for(std::span<const Slice> terms) const {
  std::uint16_t stage = 0;
  for (const Slice term : terms) stage = std::max(stage, stage_after_[term]);
  return stage;
}

}  // namespace parifold
