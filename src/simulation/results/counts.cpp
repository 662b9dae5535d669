#include "simulation/results/counts.hpp"

#include <bit>
#include <boost/math/special_functions/beta.hpp>

namespace parifold {

FrameScore score_of(std::span<const std::uint8_t> truth, std::span<const std::uint8_t> decided,
                    const Outcome& outcome) {
  FrameScore score{.wrong_bits = 0,
                   .outcome = 2 * outcome.iterations + (outcome.ok ? 1 : 0),
                   .unsatisfied = outcome.unsatisfied};
  if (std::ranges::equal(truth, decided)) return score;
  for (std::size_t i = 0; i < truth.size(); ++i)
    score.wrong_bits += std::popcount(static_cast<unsigned>(truth[i] ^ decided[i]));
  return score;
}

void Counts::add(const Counts& other) {
  frames += other.frames;
  frame_errors += other.frame_errors;
  bit_errors += other.bit_errors;
  undetected += other.undetected;
  above_tolerance += other.above_tolerance;
  most_errors = std::max(most_errors, other.most_errors);
  iterations += other.iterations;
  least_iterations = std::min(least_iterations, other.least_iterations);
  most_iterations = std::max(most_iterations, other.most_iterations);
  unsatisfied += other.unsatisfied;
}

SimulationResult Counts::result(std::size_t counted_bits) const {
  if (frames == 0) return {};
  const auto for_each_frame = [&](std::uint64_t count) {
    return static_cast<double>(count) / static_cast<double>(frames);
  };
  return {.frames = frames,
          .frame_errors = frame_errors,
          .bit_errors = bit_errors,
          .undetected = undetected,
          .above_tolerance = above_tolerance,
          .most_errors = most_errors,
          .fer = for_each_frame(frame_errors),
          .ber = for_each_frame(bit_errors) / static_cast<double>(counted_bits),
          .least_iterations = static_cast<std::uint32_t>(least_iterations),
          .mean_iterations = for_each_frame(iterations),
          .most_iterations = static_cast<std::uint32_t>(most_iterations)};
}

// The Clopper-Pearson interval, which leaves a probability of 2.5% on each side.
Interval SimulationResult::fer_interval() const {
  const auto failed = static_cast<double>(frame_errors);
  const auto passed = static_cast<double>(frames - frame_errors);
  return {frame_errors == 0 ? 0 : boost::math::ibeta_inv(failed, passed + 1, 0.025),
          frame_errors == frames ? 1 : boost::math::ibeta_inv(failed + 1, passed, 0.975)};
}

}  // namespace parifold
