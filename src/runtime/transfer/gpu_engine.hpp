#pragma once

#include <map>
#include <memory>

#include "backends/backend.hpp"
#include "backends/gpu/accelerator.hpp"
#include "runtime/transfer/staging.hpp"

namespace parifold {

// Refuses a call on the caller's stream that would need transfers.
void check_stream(const Batch& batch, bool has_host_arrays);

// Waits until `queue` has stopped, as nothing may touch the caller's arrays once a call has failed.
// A second failure is dropped, so that the other queues are waited for and the first is reported.
void drain(Accelerator& device, Queue queue) noexcept;

// What the engines of both kinds of LDPC kernel share: the caller's arrays become the device's.
class GpuEngine : public Engine {
 public:
  void decode(const Batch& batch) final;

 protected:
  explicit GpuEngine(std::shared_ptr<Accelerator> device)
      : device_(std::move(device)), staging_(*device_) {}

  // Decodes the batch that `staging_` has adopted.
  virtual void run() = 0;
  // Drains each of the engine's own queues, after `run` has thrown.
  virtual void drain_queues() noexcept = 0;

  // The most frames, a power of two, whose host arrays fit in `bytes`; at least one.
  std::size_t frames_within(std::size_t bytes) const;

  std::shared_ptr<Accelerator> device_;
  Staging staging_;

 private:
  const std::byte* upload_shared_input(const Batch& batch);

  // The one frame of values that serves a batch of syndromes.
  std::shared_ptr<void> shared_input_;
  // Copies of the code's lists of positions, which never change or move.
  std::map<const std::uint32_t*, std::shared_ptr<void>> selections_;
};

// `device` is active.
std::unique_ptr<Engine> make_gpu_engine(std::shared_ptr<Accelerator> device,
                                        std::unique_ptr<OneShotKernel> kernel);
std::unique_ptr<Engine> make_gpu_engine(std::shared_ptr<Accelerator> device,
                                        std::unique_ptr<LaneKernel> kernel);
// `most_frames` limits a round, unless it is 0.
std::unique_ptr<JobEngine> make_gpu_engine(std::shared_ptr<Accelerator> device,
                                           std::unique_ptr<RoundKernel> kernel,
                                           std::size_t most_frames);

}  // namespace parifold
