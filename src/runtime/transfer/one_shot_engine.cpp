// Host frames go through in chunks, on queues that take turns, so that one chunk is decoded while
// the next is uploaded.
#include <algorithm>

#include "runtime/transfer/gpu_engine.hpp"

namespace parifold {
namespace {

constexpr std::size_t kQueues = 4;
constexpr std::size_t kChunkBytes = std::size_t{8} << 20;

class OneShotEngine : public GpuEngine {
 public:
  OneShotEngine(std::shared_ptr<Accelerator> device, std::unique_ptr<OneShotKernel> kernel)
      : GpuEngine(std::move(device)), kernel_(std::move(kernel)), mailbox_(*device_) {
    for (auto& queue : queues_) queue = device_->make_queue();
  }

  std::string kernel() const override { return kernel_->name(); }
  std::size_t frames_in_flight() const override { return kernel_->frames_in_flight(); }

 private:
  void run() override {
    const Batch& batch = staging_.view();
    if (batch.stream) {
      kernel_->launch({*batch.stream}, batch);
      return;
    }
    // Before any output is diverted, or a smaller call could want a larger ring.
    const std::size_t chunk_frames = frames_within(kChunkBytes);
    mailbox_.clear();
    staging_.divert_outputs(mailbox_);
    if (staging_.frame_bytes() == 0) {
      kernel_->launch(*queues_[0], batch);
      device_->finish(*queues_[0]);
    } else {
      run_in_chunks(batch.frames, chunk_frames);
    }
    mailbox_.deliver();
  }

  void drain_queues() noexcept override {
    for (const auto& queue : queues_) drain(*device_, *queue);
  }

  void run_in_chunks(std::size_t frames, std::size_t chunk_frames) {
    const std::size_t ring = staging_.make_ring(kQueues * chunk_frames);
    const std::size_t queues = std::min(kQueues, ring);
    const std::size_t size = ring / queues;
    const std::size_t chunks = ceil_div(frames, size);
    const auto count_of = [&](std::size_t chunk) { return std::min(size, frames - chunk * size); };

    // A download to pageable memory blocks the host, so each waits until its place is needed.
    for (std::size_t chunk = 0; chunk < chunks + queues; ++chunk) {
      const Queue queue = *queues_[chunk % queues];
      if (chunk >= queues)
        staging_.download(queue, (chunk - queues) * size, count_of(chunk - queues));
      if (chunk >= chunks) continue;
      staging_.upload(queue, chunk * size, count_of(chunk));
      kernel_->launch(queue, staging_.view().part(chunk * size, count_of(chunk)));
    }
    for (std::size_t i = 0; i < std::min(queues, chunks); ++i) device_->finish(*queues_[i]);
  }

  std::unique_ptr<OneShotKernel> kernel_;
  Mailbox mailbox_;
  std::array<std::shared_ptr<Queue>, kQueues> queues_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(std::shared_ptr<Accelerator> device,
                                        std::unique_ptr<OneShotKernel> kernel) {
  return std::make_unique<OneShotEngine>(std::move(device), std::move(kernel));
}

}  // namespace parifold
