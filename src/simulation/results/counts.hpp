#pragma once

#include <algorithm>
#include <span>

#include "backends/gpu/frames/frame_types.h"
#include "parifold/simulation.hpp"

namespace parifold {

using common::FrameScore;

FrameScore score_of(std::span<const std::uint8_t> truth, std::span<const std::uint8_t> decided,
                    const Outcome& outcome);

// Error counts for some frames. They are integers, so the order of addition changes nothing.
struct Counts {
  std::uint64_t frames = 0;
  std::uint64_t frame_errors = 0;
  std::uint64_t bit_errors = 0;
  std::uint64_t undetected = 0;
  std::uint64_t above_tolerance = 0;
  std::uint64_t most_errors = 0;
  std::uint64_t iterations = 0;
  std::uint64_t least_iterations = ~std::uint64_t{0};
  std::uint64_t most_iterations = 0;
  // Of the frames in error. A result file does not keep it.
  std::uint64_t unsatisfied = 0;

  void add(FrameScore score, std::uint64_t tolerated_errors) {
    const std::uint64_t own_iterations = score.outcome / 2;
    ++frames;
    iterations += own_iterations;
    least_iterations = std::min(least_iterations, own_iterations);
    most_iterations = std::max(most_iterations, own_iterations);
    if (score.wrong_bits == 0) return;
    ++frame_errors;
    bit_errors += score.wrong_bits;
    unsatisfied += score.unsatisfied;
    undetected += score.outcome % 2;
    above_tolerance += score.wrong_bits > tolerated_errors ? 1 : 0;
    most_errors = std::max<std::uint64_t>(most_errors, score.wrong_bits);
  }

  void add(const Counts& other);

  // Fills in only the counts and the rates that follow from them.
  SimulationResult result(std::size_t counted_bits) const;
};

// How far a point has come: its first frames, and what they took.
struct Standing {
  Counts counts;
  double seconds = 0;
  double decode_seconds = 0;
};

}  // namespace parifold
