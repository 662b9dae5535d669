#pragma once

#include <optional>
#include <string>

#include "parifold/simulation.hpp"
#include "simulation/frames/test_frames.hpp"

namespace parifold {

struct BenchmarkOptions {
  // Frames in one run. By default they fill the caches several times, or take about two seconds.
  std::optional<std::size_t> frames = {};
  // If this exceeds `frames`, the rest are decoded only for the error rate, in the same memory.
  std::size_t counted_frames = 0;
  // Frames in one call. The default is the whole run.
  std::optional<std::size_t> batch = {};
  std::size_t runs = 5;
  TestInput input;
  std::uint64_t seed = 1;
  Selection count = Selection::automatic;
};

// Times are medians over the runs, in seconds.
struct BenchmarkResult {
  // Errors in the timed frames and in any further counted frames.
  SimulationResult errors;
  // These two cover only the timed frames.
  std::size_t timed_frames = 0;
  double timed_mean_iterations = 0;
  std::size_t batch = 0;
  // The kernel that decodes a call of `batch` frames.
  std::string kernel;

  // A whole run, with the caller's buffers in each kind of memory.
  double device_run = 0;
  double pinned_run = 0;
  double pageable_run = 0;
  // One batch, copied by itself.
  double upload = 0;
  double download = 0;
};

// Times the public decode call on noisy frames, and counts the errors in its output.
BenchmarkResult benchmark(Decoder& decoder, const Channel& channel,
                          const BenchmarkOptions& options);

}  // namespace parifold
