#include "simulation/run/worker.hpp"

#include <future>
#include <utility>

#include "core/stopwatch.hpp"
#include "core/thread_pool.hpp"

namespace parifold {
namespace {

class LocalWorker : public Worker {
 public:
  explicit LocalWorker(RangeSimulator& range_simulator)
      : range_simulator_(range_simulator), batch_(range_simulator.least_batch()) {}

  std::size_t batch() const override { return batch_; }

  void start(const FrameRange& range) override {
    work_ = std::async(std::launch::async, &RangeSimulator::work, &range_simulator_, range);
  }

  std::optional<RangeResult> finished(std::chrono::microseconds patience) override {
    if (work_.wait_for(patience) != std::future_status::ready) return std::nullopt;
    return work_.get();
  }

 private:
  RangeSimulator& range_simulator_;
  std::size_t batch_;
  std::future<RangeResult> work_;
};

}  // namespace

Counts RangeResult::total() const {
  Counts total;
  for (const Counts& part : parts) total.add(part);
  return total;
}

RangeSimulator::RangeSimulator(Decoder& decoder, const SimulationOptions& options)
    : decoder_(decoder),
      source_(decoder, options.seed, options.count),
      first_frame_(options.first_frame),
      tolerated_errors_(options.tolerated_errors) {}

// A GPU takes about as long for many frames as for a few, so its share soon grows by itself. A CPU
// would shrink its own until the threads have nothing to do.
std::size_t RangeSimulator::least_batch() const {
  constexpr std::size_t kOnAGpu = 32;
  return decoder_.on_gpu() ? kOnAGpu : ThreadPool(decoder_.options().threads).size();
}

RangeResult RangeSimulator::work(const FrameRange& range) {
  if (!runner_)
    runner_ = (decoder_.on_gpu() ? make_device_runner : make_host_runner)(decoder_, source_);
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

std::unique_ptr<Worker> make_local_worker(RangeSimulator& range_simulator) {
  return std::make_unique<LocalWorker>(range_simulator);
}

}  // namespace parifold
