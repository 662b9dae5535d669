// Cuts a call's jobs into rounds, which take turns on a few queues, so that one is decoded while
// the next is uploaded.
#include <algorithm>

#include "core/errors.hpp"
#include "runtime/transfer/gpu_engine.hpp"
#include "runtime/transfer/round_builder.hpp"

namespace parifold {
namespace {

constexpr std::size_t kLanes = 4;
constexpr std::size_t kHostBytesInARound = std::size_t{8} << 20;
// A round fills the device this many times, so that its ragged end costs little.
constexpr std::size_t kWavesInARound = 4;

// What a frame takes of a round, or what a round has left.
struct Load {
  std::size_t frames = 0;
  std::size_t variables = 0;
  std::size_t host_bytes = 0;

  std::size_t how_many(const Load& frame) const {
    const std::size_t count = std::min(frames, variables / frame.variables);
    return frame.host_bytes == 0 ? count : std::min(count, host_bytes / frame.host_bytes);
  }

  void take(const Load& frame, std::size_t count) {
    frames -= count;
    variables -= std::min(variables, count * frame.variables);
    host_bytes -= std::min(host_bytes, count * frame.host_bytes);
  }
};

Load load_of_a_frame(const SurveyedJob& surveyed) {
  Batch batch = surveyed.job->batch;
  Load load{.frames = 1, .variables = surveyed.job->layout->variables};
  // Much repetition makes the unpacked bits need more memory than the workspaces do.
  if (batch.bits && !batch.selection.is_message)
    load.variables = std::max<std::size_t>(load.variables, batch.selection.count / 2);
  std::size_t index = 0;
  batch.for_each_array([&](const auto& array) {
    if (surveyed.on_host[index++]) load.host_bytes += array.frame_bytes();
  });
  return load;
}

// The memory of one round at a time.
class Lane {
 public:
  explicit Lane(Accelerator& device)
      : device_(device), queue_(device.make_queue()), done_(device.make_event()), parcel_(device) {}

  void run(std::span<const JobPart> parts, RoundBuilder& builder, RoundKernel& kernel) {
    collect();
    wait();
    const std::optional<void*> stream = parts.front().of->job->batch.stream;
    const Queue queue = stream ? Queue{*stream} : *queue_;
    const Round round = builder.build(parts, parcel_);
    try {
      parcel_.upload(queue);
      kernel.launch(queue, round, builder.tables());
      parcel_.start_download(queue);
      if (stream) device_.record(queue, *done_);
    } catch (...) {
      drain(device_, queue);
      throw;
    }
    state_ = stream ? State::on_callers_stream : State::on_own_queue;
  }

  Queue queue() const { return *queue_; }

  void reserve(const CallLimits& limits, RoundBuilder& builder) {
    builder.reserve(limits, parcel_);
  }

  // Ends a round that the caller is waiting for.
  void collect() {
    if (state_ != State::on_own_queue) return;
    parcel_.collect(*queue_);
    state_ = State::idle;
  }

  // Ends a round that an earlier call left running.
  void wait() {
    if (state_ != State::on_callers_stream) return;
    device_.wait(*done_);
    state_ = State::idle;
  }

  // Once a call has failed or the decoder is gone, nothing may touch the caller's arrays.
  void abandon() noexcept {
    if (state_ == State::on_own_queue) drain(device_, *queue_);
    try {
      wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device has stopped.
    }
    state_ = State::idle;
  }

 private:
  enum class State : std::uint8_t { idle, on_own_queue, on_callers_stream };

  Accelerator& device_;
  std::shared_ptr<Queue> queue_;
  std::shared_ptr<Event> done_;
  Parcel parcel_;
  State state_ = State::idle;
};

class RoundEngine : public JobEngine {
 public:
  RoundEngine(std::shared_ptr<Accelerator> device, std::unique_ptr<RoundKernel> kernel,
              std::size_t most_frames)
      : device_(std::move(device)),
        kernel_(std::move(kernel)),
        builder_(*device_, *kernel_),
        empty_round_{
            .frames = most_frames > 0 ? most_frames : ~std::size_t{0},
            .variables = kWavesInARound * kernel_->frames_in_flight() * kernel_->most_variables(),
            .host_bytes = kHostBytesInARound} {
    lanes_.reserve(kLanes);
    while (lanes_.size() < kLanes) lanes_.emplace_back(*device_);
  }
  ~RoundEngine() override {
    const ActiveDevice active(*device_);
    abandon();
  }

  std::string kernel() const override { return kernel_->name(); }
  std::size_t frames_in_flight() const override {
    return std::min(kernel_->frames_in_flight(), empty_round_.frames);
  }

  void decode(std::span<const BlockJob> jobs) override {
    const ActiveDevice active(*device_);
    survey(jobs);
    if (surveyed_.empty()) return;
    const std::optional<void*> stream = jobs.front().batch.stream;
    if (builder_.has_too_many_tables()) {
      for (Lane& lane : lanes_) lane.wait();
      builder_.forget_tables();
    }
    try {
      adopt_harq_buffers(stream);
      // Calls on a stream go on round the lanes, so as not to wait for the one before.
      if (!stream) turn_ = 0;
      run_rounds();
      for (std::size_t i = 0; i < kLanes; ++i) lanes_[(turn_ + i) % kLanes].collect();
      for (const SurveyedJob& job : surveyed_) {
        if (stream && job.harq != nullptr) job.harq->written_in({*stream});
      }
    } catch (...) {
      // The HARQ buffers' copies may be all that a queue has.
      drain(*device_, stream ? Queue{*stream} : lanes_.front().queue());
      abandon();
      throw;
    }
  }

  void get_ready(const CallLimits& limits, std::span<const CodeBlock> samples) override {
    const ActiveDevice active(*device_);
    surveyed_.reserve(limits.frames);
    parts_.reserve(limits.frames);
    for (Lane& lane : lanes_) {
      if (limits.frames != 0) lane.reserve(limits, builder_);
    }
    for (const CodeBlock& block : samples) builder_.upload_tables(block);
  }

 private:
  void survey(std::span<const BlockJob> jobs) {
    surveyed_.clear();
    for (const BlockJob& job : jobs) {
      if (job.batch.frames == 0) continue;
      SurveyedJob& surveyed = surveyed_.emplace_back(SurveyedJob{.job = &job});
      std::size_t index = 0;
      Batch(job.batch).for_each_array([&](const auto& array) {
        surveyed.on_host[index++] = array && !device_->holds(array.data);
      });
      check_stream(job.batch, surveyed.on_host.any());
    }
  }

  void adopt_harq_buffers(std::optional<void*> stream) {
    const Queue queue = stream ? Queue{*stream} : lanes_.front().queue();
    bool has_copies = false;
    for (SurveyedJob& job : surveyed_) {
      if (job.job->harq == nullptr) continue;
      job.harq = &ResidentHarq::adopt(device_, *job.job, queue);
      has_copies |= !job.harq->is_fresh();
    }
    if (!has_copies || stream) return;
    device_->record(queue, *copied_);
    for (const Lane& lane : std::span(lanes_).subspan(1))
      device_->hold_until(lane.queue(), *copied_);
  }

  void run_rounds() {
    Load room = empty_round_;
    parts_.clear();
    const auto run_round = [&] {
      lanes_[turn_++ % kLanes].run(parts_, builder_, *kernel_);
      room = empty_round_;
      parts_.clear();
    };
    for (const SurveyedJob& job : surveyed_) {
      const Load frame = load_of_a_frame(job);
      const std::size_t frames = job.job->batch.frames;
      for (std::size_t first = 0; first < frames;) {
        if (room.how_many(frame) == 0 && !parts_.empty()) run_round();
        const std::size_t count = std::clamp<std::size_t>(room.how_many(frame), 1, frames - first);
        parts_.push_back({&job, first, count});
        room.take(frame, count);
        first += count;
      }
    }
    run_round();
  }

  void abandon() noexcept {
    for (Lane& lane : lanes_) lane.abandon();
  }

  std::shared_ptr<Accelerator> device_;
  std::unique_ptr<RoundKernel> kernel_;
  RoundBuilder builder_;
  Load empty_round_;
  std::shared_ptr<Event> copied_ = device_->make_event();
  std::vector<Lane> lanes_;
  std::size_t turn_ = 0;
  std::vector<SurveyedJob> surveyed_;
  std::vector<JobPart> parts_;
};

}  // namespace

std::unique_ptr<JobEngine> make_gpu_engine(std::shared_ptr<Accelerator> device,
                                           std::unique_ptr<RoundKernel> kernel,
                                           std::size_t most_frames) {
  return std::make_unique<RoundEngine>(std::move(device), std::move(kernel), most_frames);
}

}  // namespace parifold
