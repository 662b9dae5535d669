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

Counts count_errors(const TestFrames& frames, std::size_t count) {
  Counts counts;
  for (std::size_t frame = 0; frame < count; ++frame) counts.add(frames.score(frame), 0);
  return counts;
}

double time_calls(TestFrames& frames, FramePlace place, std::size_t batch, std::size_t runs) {
  if (place != FramePlace::pinned) frames.send_input(place, frames.capacity());
  const double seconds = median_seconds(runs, [&] {
    for (std::size_t first = 0; first < frames.capacity(); first += batch) {
      frames.decode(place, first, batch);
    }
  });
  frames.fetch_output(place, frames.capacity());
  return seconds;
}

void time_transfers(const Decoder& decoder, TestFrames& frames, std::size_t runs,
                    const Counts& on_device, BenchmarkResult& result) {
  const std::size_t batch = result.batch;
  result.upload = median_seconds(runs, [&] { frames.send_input(FramePlace::device, batch); });
  result.download = median_seconds(runs, [&] { frames.fetch_output(FramePlace::device, batch); });
  for (const FramePlace place : {FramePlace::pinned, FramePlace::pageable}) {
    frames.clear_output();
    (place == FramePlace::pinned ? result.pinned_run : result.pageable_run) =
        time_calls(frames, place, batch, runs);
    const Counts counts = count_errors(frames, frames.capacity());
    if (counts.bit_errors != on_device.bit_errors || counts.iterations != on_device.iterations) {
      fail_device("{}: host and device buffers gave different results", decoder.device());
    }
  }
}

std::size_t default_frames(Decoder& decoder, const FrameSource& source, const ChannelModel& channel,
                           ThreadPool& pool, const BenchmarkOptions& options) {
  constexpr double kSecondsForARun = 2;
  const std::size_t past_the_caches = std::size_t{decoder.on_gpu() ? 1024U : 128U} << 20;
  const std::size_t frame_bytes = options.input.frame_bytes(decoder.code(), channel);
  const std::size_t most =
      std::min(std::max(past_the_caches / frame_bytes, 4 * decoder.batch_size()),
               decoder.largest_buffer() / frame_bytes);

  const std::size_t sample = options.batch.value_or(decoder.batch_size());
  TestFrames frames(decoder, source, sample, options.input, &channel);
  frames.generate(pool, channel, 0, sample);
  const double seconds = median_seconds(1, [&] { frames.decode(FramePlace::pinned, 0, sample); });
  const double in_time = kSecondsForARun / seconds * static_cast<double>(sample);
  return std::max(sample, static_cast<std::size_t>(std::min(in_time, static_cast<double>(most))));
}

}  // namespace

BenchmarkResult benchmark(Decoder& decoder, const Channel& channel,
                          const BenchmarkOptions& options) {
  if (options.frames == 0U || options.batch == 0U || options.runs == 0) {
    refuse("frames, batch and runs must be at least 1");
  }
  const ChannelModel model(channel, decoder.code());
  const FrameSource source(decoder, options.seed, options.count);
  ThreadPool pool(decoder.options().threads);
  const std::size_t wanted =
      options.frames ? *options.frames : default_frames(decoder, source, model, pool, options);
  const std::size_t batch = options.batch.value_or(wanted);
  TestFrames frames(decoder, source, round_up(wanted, batch), options.input, &model);
  frames.generate(pool, model, 0, frames.capacity());

  BenchmarkResult result;
  result.batch = batch;
  result.kernel = DecoderAccess::kernel_for(decoder, batch);
  result.timed_frames = frames.capacity();
  result.device_run = result.pinned_run = result.pageable_run =
      time_calls(frames, FramePlace::device, batch, options.runs);
  Counts counts = count_errors(frames, frames.capacity());
  result.timed_mean_iterations = counts.result(source.counted_bits()).mean_iterations;
  if (decoder.on_gpu()) time_transfers(decoder, frames, options.runs, counts, result);

  for (std::size_t first = frames.capacity(); first < options.counted_frames;
       first += frames.capacity()) {
    const std::size_t count = std::min(frames.capacity(), options.counted_frames - first);
    frames.generate(pool, model, first, count);
    frames.decode(FramePlace::pinned, 0, count);
    counts.add(count_errors(frames, count));
  }
  result.errors = counts.result(source.counted_bits());
  return result;
}

}  // namespace parifold
