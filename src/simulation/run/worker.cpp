#include "simulation/run/worker.hpp"

#include <utility>

#include "core/stopwatch.hpp"
#include "core/thread_pool.hpp"

namespace parifold {
namespace {

// A GPU takes about as long for many frames as for a few, so its ranges soon grow by themselves. A
// CPU's ranges would shrink until some threads had nothing to do.
std::size_t least_batch(const Decoder& decoder) {
  constexpr std::size_t kOnAGpu = 32;
  return decoder.on_gpu() ? kOnAGpu : ThreadPool(decoder.options().threads).size();
}

}  // namespace

Counts RangeResult::total() const {
  Counts total;
  for (const Counts& part : parts) total.add(part);
  return total;
}

LocalWorker::LocalWorker(Decoder& decoder, const SimulationOptions& options)
    : decoder_(decoder),
      source_(decoder, options.seed, options.count),
      first_frame_(options.first_frame),
      tolerated_errors_(options.tolerated_errors),
      batch_(least_batch(decoder)) {}

void LocalWorker::start(const FrameRange& range) {
  running_ = std::async(std::launch::async, &LocalWorker::work, this, range);
}

std::optional<RangeResult> LocalWorker::finished(std::chrono::microseconds patience) {
  if (running_.wait_for(patience) != std::future_status::ready) return std::nullopt;
  return running_.get();
}

RangeResult LocalWorker::work(const FrameRange& range) {
  if (!runner_) runner_ = make_frame_runner(decoder_, source_);
  const Stopwatch stopwatch;
  const ChannelModel channel(range.channel, source_.code());
  RangeResult result{.first = range.first, .parts = {}};
  Counts part;
  // Whole batches fill a CPU's lanes, and even ones spare a GPU a small last one.
  const std::size_t largest = runner_->largest_batch();
  const std::size_t batch =
      decoder_.on_gpu() ? ceil_div(range.count, ceil_div(range.count, largest)) : largest;
  for (std::uint64_t done = 0; done < range.count; done += batch) {
    const auto [scores, seconds] = runner_->run(channel, first_frame_ + range.first + done,
                                                std::min<std::uint64_t>(batch, range.count - done));
    result.decode_seconds += seconds;
    for (const FrameScore score : scores) {
      part.add(score, tolerated_errors_);
      if (part.frame_errors != 0) result.parts.push_back(std::exchange(part, {}));
    }
  }
  if (part.frames != 0) result.parts.push_back(part);
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace parifold
