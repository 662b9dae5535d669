// Drives a kernel that refills its own lanes. The host stays one step ahead of the device, and in
// the meantime feeds the ring with input and drains it of the frames that are done.
#include <algorithm>
#include <bit>

#include "runtime/transfer/gpu_engine.hpp"

namespace parifold {
namespace {

// Frames leave the ring in order, so it must have room for those that overtake a slow one.
constexpr std::size_t kRingToLanes = 4;
constexpr std::size_t kUploadBytes = std::size_t{16} << 20;
constexpr std::size_t kMostUploadsUnderWay = 8;

class LaneEngine : public GpuEngine {
 public:
  LaneEngine(std::shared_ptr<Accelerator> device, std::unique_ptr<LaneKernel> kernel)
      : GpuEngine(std::move(device)),
        kernel_(std::move(kernel)),
        progress_(device_->allocate(2 * sizeof(std::uint64_t), Memory::pinned)) {
    for (auto& event : upload_done_) event = device_->make_event();
    for (auto& event : step_done_) event = device_->make_event();
  }

  std::string kernel() const override { return kernel_->name(); }
  std::size_t frames_in_flight() const override { return kernel_->frames_in_flight(); }

 private:
  void run() override {
    const Batch& batch = staging_.view();
    const Queue compute = batch.stream ? Queue{*batch.stream} : *compute_;
    const std::size_t lanes = kernel_->begin(compute, batch.frames);
    begin_transfers(lanes);

    auto* const progress = static_cast<std::uint64_t*>(progress_.get());
    for (std::size_t step = 0; finished_ < batch.frames; ++step) {
      if (available() == finished_) await_input();
      kernel_->step(compute, batch, available());
      device_->copy(compute, &progress[step % 2], kernel_->progress(), sizeof *progress);
      device_->record(compute, *step_done_[step % 2]);
      if (step == 0) continue;

      // An upload from pageable memory blocks the host, which must not keep the device waiting.
      const Event previous_step = *step_done_[(step - 1) % 2];
      while (start_upload() && !device_->reached(previous_step)) {
      }
      device_->wait(previous_step);
      release_up_to(progress[(step - 1) % 2]);
      note_arrivals();
    }
    device_->finish(compute);
    if (staged_) device_->finish(*downloads_);
  }

  void drain_queues() noexcept override {
    for (const Queue queue : {*compute_, *downloads_, *uploads_}) drain(*device_, queue);
  }

  void begin_transfers(std::size_t lanes) {
    staged_ = staging_.frame_bytes() != 0;
    finished_ = uploads_started_ = uploads_arrived_ = 0;
    if (!staged_) return;
    ring_frames_ = staging_.make_ring(std::bit_ceil(kRingToLanes * lanes));
    upload_frames_ = std::min(frames_within(kUploadBytes), ceil_div(ring_frames_, kRingToLanes));
  }

  std::size_t available() const {
    const std::size_t frames = staging_.view().frames;
    return staged_ ? std::min(uploads_arrived_ * upload_frames_, frames) : frames;
  }

  Event upload_event(std::size_t upload) const {
    return *upload_done_[upload % kMostUploadsUnderWay];
  }

  bool start_upload() {
    const std::size_t frames = staging_.view().frames;
    const std::size_t first = uploads_started_ * upload_frames_;
    if (!staged_ || first >= frames || first + upload_frames_ > finished_ + ring_frames_ ||
        uploads_started_ == uploads_arrived_ + kMostUploadsUnderWay) {
      return false;
    }
    staging_.upload(*uploads_, first, std::min(upload_frames_, frames - first));
    device_->record(*uploads_, upload_event(uploads_started_++));
    return true;
  }

  void note_arrivals() {
    while (uploads_arrived_ < uploads_started_ &&
           device_->reached(upload_event(uploads_arrived_))) {
      ++uploads_arrived_;
    }
  }

  void await_input() {
    start_upload();
    device_->wait(upload_event(uploads_arrived_));
    note_arrivals();
  }

  void release_up_to(std::size_t frame) {
    if (staged_ && frame > finished_) {
      staging_.download(*downloads_, finished_, frame - finished_);
      // The frames that take these places must not be decoded before the download is over.
      device_->record(*downloads_, *download_done_);
      device_->hold_until(*uploads_, *download_done_);
    }
    finished_ = frame;
  }

  std::unique_ptr<LaneKernel> kernel_;
  std::shared_ptr<void> progress_;
  std::shared_ptr<Queue> compute_ = device_->make_queue();
  std::shared_ptr<Queue> uploads_ = device_->make_queue();
  std::shared_ptr<Queue> downloads_ = device_->make_queue();
  std::shared_ptr<Event> download_done_ = device_->make_event();
  std::array<std::shared_ptr<Event>, kMostUploadsUnderWay> upload_done_;
  std::array<std::shared_ptr<Event>, 2> step_done_;

  bool staged_ = false;
  std::size_t ring_frames_ = 0;
  std::size_t upload_frames_ = 0;
  std::size_t uploads_started_ = 0;
  std::size_t uploads_arrived_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(std::shared_ptr<Accelerator> device,
                                        std::unique_ptr<LaneKernel> kernel) {
  return std::make_unique<LaneEngine>(std::move(device), std::move(kernel));
}

}  // namespace parifold
