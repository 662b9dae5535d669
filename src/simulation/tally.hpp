#pragma once

#include <span>

#include "parifold/simulation.hpp"

namespace parifold {

// The error and iteration counts of a SimulationResult, a frame at a time.
class Tally {
 public:
  Tally(std::size_t counted_bits, std::uint64_t tolerated_errors)
      : counted_bits_(counted_bits), tolerated_errors_(tolerated_errors) {}

  void add(std::span<const std::uint8_t> truth, std::span<const std::uint8_t> decided,
           const Outcome& outcome);

  std::uint64_t frames() const { return counts_.frames; }
  std::uint64_t frame_errors() const { return counts_.frame_errors; }
  // There must be a frame.
  SimulationResult result() const;

 private:
  std::size_t counted_bits_;
  std::uint64_t tolerated_errors_;
  std::uint64_t iterations_ = 0;
  SimulationResult counts_;
};

}  // namespace parifold
