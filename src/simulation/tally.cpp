#include "simulation/tally.hpp"

#include <algorithm>
#include <bit>

namespace parifold {

void Tally::add(std::span<const std::uint8_t> truth, std::span<const std::uint8_t> decided,
                const Outcome& outcome) {
  if (!std::ranges::equal(truth, decided)) {
    std::uint64_t errors = 0;
    for (std::size_t i = 0; i < truth.size(); ++i) {
      errors += static_cast<unsigned>(std::popcount(static_cast<unsigned>(truth[i] ^ decided[i])));
    }
    ++counts_.frame_errors;
    counts_.bit_errors += errors;
    counts_.undetected += outcome.ok ? 1 : 0;
    counts_.above_tolerance += errors > tolerated_errors_ ? 1 : 0;
    counts_.most_errors = std::max(counts_.most_errors, errors);
  }
  counts_.least_iterations = counts_.frames == 0
                                 ? outcome.iterations
                                 : std::min(counts_.least_iterations, outcome.iterations);
  counts_.most_iterations = std::max(counts_.most_iterations, outcome.iterations);
  iterations_ += outcome.iterations;
  ++counts_.frames;
}

SimulationResult Tally::result() const {
  const auto for_each_frame = [&](std::uint64_t count) {
    return static_cast<double>(count) / static_cast<double>(counts_.frames);
  };
  SimulationResult result = counts_;
  result.fer = for_each_frame(counts_.frame_errors);
  result.ber = for_each_frame(counts_.bit_errors) / static_cast<double>(counted_bits_);
  result.mean_iterations = for_each_frame(iterations_);
  return result;
}

}  // namespace parifold
