#include <algorithm>
#include <limits>

#include "core/errors.hpp"
#include "core/stopwatch.hpp"
#include "parifold/simulation.hpp"
#include "simulation/test_frames.hpp"

namespace parifold {
namespace {

struct Budget {
  std::uint64_t frames;
  std::uint64_t errors;
};

Budget budget_of(const SimulationOptions& options) {
  constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();
  const Budget budget{.frames = options.frames.value_or(1'000'000),
                      .errors = options.errors.value_or(options.frames ? kNoLimit : 100)};
  if (budget.frames == 0 || budget.errors == 0) refuse("frames and errors must be at least 1");
  return budget;
}

// No more than the errors still wanted seem to need, so that a noisy point ends at once.
std::size_t next_batch(const Budget& budget, const Tally& tally, std::size_t capacity) {
  constexpr double kLeastBatch = 32;
  const double frames_for_an_error =
      static_cast<double>(tally.frames() + 1) / static_cast<double>(tally.frame_errors() + 1);
  const double likely =
      static_cast<double>(budget.errors - tally.frame_errors()) * frames_for_an_error;
  const auto wanted = static_cast<std::size_t>(
      std::min(std::max(likely, kLeastBatch), static_cast<double>(capacity)));
  return std::min<std::uint64_t>(wanted, budget.frames - tally.frames());
}

}  // namespace

SimulationResult simulate(Decoder& decoder, const Channel& channel,
                          const SimulationOptions& options) {
  const Stopwatch run;
  const Budget budget = budget_of(options);
  const FrameSource source(decoder.code(), channel, options.seed, options.count);
  TestFrames frames(decoder, source, SoftType::f32,
                    std::min<std::uint64_t>(decoder.batch_size(), budget.frames));
  frames.send_input(Place::device, 0);
  ThreadPool pool(decoder.options().threads);
  Tally tally(source.counted_bits(), options.tolerated_errors);
  const double capacity = source.channel().capacity();

  double decoded = 0;
  double decode_seconds = 0;
  double transfer_seconds = 0;
  while (true) {
    const std::size_t count = next_batch(budget, tally, frames.capacity());
    frames.generate(pool, options.first_frame + tally.frames(), count);
    transfer_seconds += seconds_of([&] { frames.send_input(Place::device, count); });
    decode_seconds += seconds_of([&] { frames.decode(Place::device, 0, count); });
    transfer_seconds += seconds_of([&] { frames.fetch_output(Place::device, count); });
    decoded += static_cast<double>(count);
    // Counting in order, and not past the last error, makes the counts the same for any batch size.
    for (std::size_t frame = 0; frame < count && tally.frame_errors() < budget.errors; ++frame) {
      frames.count(frame, tally);
    }

    SimulationResult result = tally.result();
    result.capacity = capacity;
    result.efficiency = decoder.code().rate() / capacity;
    result.inefficiency = (1 - decoder.code().rate()) / (1 - capacity);
    result.seconds = run.seconds();
    result.frames_per_second = decoded / decode_seconds;
    result.host_frames_per_second = decoded / (decode_seconds + transfer_seconds);
    if (options.progress) options.progress(result);
    if (result.frames == budget.frames || result.frame_errors == budget.errors) return result;
  }
}

}  // namespace parifold
