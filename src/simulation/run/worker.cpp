#include "simulation/run/worker.hpp"

#include <future>
#include <utility>

#include "core/stopwatch.hpp"
#include "core/thread_pool.hpp"

namespace parifold {
namespace {

class LocalWorker : public Worker {
 public:
  explicit LocalWorker(Workplace& workplace)
      : workplace_(workplace), batch_(workplace.least_batch()) {}

  std::size_t batch() const override { return batch_; }

  void start(const Assignment& assignment) override {
    work_ = std::async(std::launch::async, &Workplace::work, &workplace_, assignment);
  }

  std::optional<Stretch> finished(std::chrono::microseconds patience) override {
    if (work_.wait_for(patience) != std::future_status::ready) return std::nullopt;
    return work_.get();
  }

 private:
  Workplace& workplace_;
  std::size_t batch_;
  std::future<Stretch> work_;
};

}  // namespace

Counts Stretch::total() const {
  Counts total;
  for (const Counts& part : parts) total.add(part);
  return total;
}

Workplace::Workplace(Decoder& decoder, const SimulationOptions& options)
    : decoder_(decoder),
      source_(decoder, options.seed, options.count),
      first_frame_(options.first_frame),
      tolerated_errors_(options.tolerated_errors) {}

// A GPU takes about as long for many frames as for a few, so its share soon grows by itself. A CPU
// would shrink its own until the threads have nothing to do.
std::size_t Workplace::least_batch() const {
  constexpr std::size_t kOnAGpu = 32;
  return decoder_.on_gpu() ? kOnAGpu : ThreadPool(decoder_.options().threads).size();
}

Stretch Workplace::work(const Assignment& assignment) {
  if (!trials_)
    trials_ = (decoder_.on_gpu() ? make_device_trials : make_host_trials)(decoder_, source_);
  const Stopwatch stopwatch;
  const ChannelModel channel(assignment.channel, source_.code());
  Stretch stretch{.first = assignment.first, .parts = {}};
  Counts part;
  // Whole batches fill a CPU's lanes, and even ones spare a GPU a small last one.
  const std::size_t largest = trials_->largest_batch();
  const std::size_t batch =
      decoder_.on_gpu() ? ceil_div(assignment.count, ceil_div(assignment.count, largest)) : largest;
  for (std::uint64_t done = 0; done < assignment.count; done += batch) {
    const auto [scores, seconds] =
        trials_->run(channel, first_frame_ + assignment.first + done,
                     std::min<std::uint64_t>(batch, assignment.count - done));
    stretch.decode_seconds += seconds;
    for (const FrameScore score : scores) {
      part.add(score, tolerated_errors_);
      if (part.frame_errors != 0) stretch.parts.push_back(std::exchange(part, {}));
    }
  }
  if (part.frames != 0) stretch.parts.push_back(part);
  stretch.seconds = stopwatch.seconds();
  return stretch;
}

std::unique_ptr<Worker> make_local_worker(Workplace& workplace) {
  return std::make_unique<LocalWorker>(workplace);
}

}  // namespace parifold
