#include "simulation/run/benchmark.hpp"

#include <algorithm>
#include <vector>

#include "core/errors.hpp"
#include "core/soft_types.hpp"
#include "core/stopwatch.hpp"
#include "runtime/decoder_access.hpp"
#include "simulation/frames/test_frames.hpp"

namespace parifold {
namespace {

template <class Work>
double median_seconds(std::size_t runs, Work work) {
  work();
  std::vector<double> seconds(runs);
  for (double& run : seconds) run = seconds_of(work);
  std::ranges::sort(seconds);
  return (seconds[(runs - 1) / 2] + seconds[runs / 2]) / 2;
}

class Benchmark {
 public:
  Benchmark(Decoder& decoder, const Channel& channel, const BenchmarkOptions& options)
      : decoder_(decoder),
        options_(options),
        channel_(channel, decoder.code()),
        source_(decoder, options.seed, options.count),
        pool_(decoder.options().threads) {}

  BenchmarkResult run() {
    const std::size_t wanted = options_.frames ? *options_.frames : default_frames();
    const std::size_t batch = options_.batch.value_or(wanted);
    TestFrames frames(decoder_, source_, options_.input_type, round_up(wanted, batch));
    frames.generate(pool_, channel_, 0, frames.capacity());

    BenchmarkResult result;
    result.batch = batch;
    result.kernel = DecoderAccess::kernel_for(decoder_, batch);
    result.timed_frames = frames.capacity();
    result.device_run = result.pinned_run = result.pageable_run =
        time_calls(frames, FramePlace::device, batch);
    Counts counts = count_errors(frames, frames.capacity());
    result.errors = counts.result(source_.counted_bits());
    result.timed_mean_iterations = result.errors.mean_iterations;
    if (decoder_.on_gpu()) time_transfers(frames, result);

    for (std::size_t first = frames.capacity(); first < options_.counted_frames;
         first += frames.capacity()) {
      const std::size_t count = std::min(frames.capacity(), options_.counted_frames - first);
      frames.generate(pool_, channel_, first, count);
      frames.decode(FramePlace::pinned, 0, count);
      counts.add(count_errors(frames, count));
    }
    result.errors = counts.result(source_.counted_bits());
    return result;
  }

 private:
  void time_transfers(TestFrames& frames, BenchmarkResult& result) const {
    const std::size_t batch = result.batch;
    result.upload =
        median_seconds(options_.runs, [&] { frames.send_input(FramePlace::device, batch); });
    result.download =
        median_seconds(options_.runs, [&] { frames.fetch_output(FramePlace::device, batch); });
    for (const FramePlace place : {FramePlace::pinned, FramePlace::pageable}) {
      frames.clear_output();
      (place == FramePlace::pinned ? result.pinned_run : result.pageable_run) =
          time_calls(frames, place, batch);
      const SimulationResult errors =
          count_errors(frames, frames.capacity()).result(source_.counted_bits());
      if (errors.bit_errors != result.errors.bit_errors ||
          errors.mean_iterations != result.errors.mean_iterations) {
        fail_device("{}: host and device buffers gave different results", decoder_.device());
      }
    }
  }

  std::size_t default_frames() {
    constexpr double kSecondsForARun = 2;
    const std::size_t past_the_caches = std::size_t{decoder_.on_gpu() ? 1024U : 128U} << 20;
    const std::size_t frame_bytes = decoder_.code().sent() * size_of(options_.input_type);
    const std::size_t most =
        std::min(std::max(past_the_caches / frame_bytes, 4 * decoder_.batch_size()),
                 decoder_.largest_buffer() / frame_bytes);

    const std::size_t sample = options_.batch.value_or(decoder_.batch_size());
    TestFrames frames(decoder_, source_, options_.input_type, sample);
    frames.generate(pool_, channel_, 0, sample);
    const double seconds = median_seconds(1, [&] { frames.decode(FramePlace::pinned, 0, sample); });
    const double in_time = kSecondsForARun / seconds * static_cast<double>(sample);
    return std::max(sample, static_cast<std::size_t>(std::min(in_time, static_cast<double>(most))));
  }

  double time_calls(TestFrames& frames, FramePlace place, std::size_t batch) const {
    if (place != FramePlace::pinned) frames.send_input(place, frames.capacity());
    const double seconds = median_seconds(options_.runs, [&] {
      for (std::size_t first = 0; first < frames.capacity(); first += batch) {
        frames.decode(place, first, batch);
      }
    });
    frames.fetch_output(place, frames.capacity());
    return seconds;
  }

  static Counts count_errors(const TestFrames& frames, std::size_t count) {
    Counts counts;
    for (std::size_t frame = 0; frame < count; ++frame) counts.add(frames.score(frame), 0);
    return counts;
  }

  Decoder& decoder_;
  const BenchmarkOptions& options_;
  ChannelModel channel_;
  FrameSource source_;
  ThreadPool pool_;
};

}  // namespace

BenchmarkResult benchmark(Decoder& decoder, const Channel& channel,
                          const BenchmarkOptions& options) {
  if (options.frames == 0U || options.batch == 0U || options.runs == 0) {
    refuse("frames, batch and runs must be at least 1");
  }
  return Benchmark(decoder, channel, options).run();
}

}  // namespace parifold
