#include "runtime/transfer/gpu_engine.hpp"

#include <algorithm>
#include <bit>

#include "core/errors.hpp"

namespace parifold {

void check_stream(const Batch& batch, bool has_host_arrays) {
  if (batch.stream && has_host_arrays) {
    refuse("a call on the caller's stream needs every buffer in device memory");
  }
}

void drain(Accelerator& device, Queue queue) noexcept {
  try {
    device.finish(queue);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device has stopped.
  }
}

void GpuEngine::decode(const Batch& batch) {
  const ActiveDevice active(*device_);
  Batch call = batch;
  if (const std::uint32_t* const positions = batch.selection.positions) {
    auto& copy = selections_[positions];
    if (!copy) copy = device_->upload(std::span(positions, batch.selection.count));
    call.selection.positions = static_cast<const std::uint32_t*>(copy.get());
  }
  if (batch.input.stride == 0 && !device_->holds(batch.input.data)) {
    check_stream(batch, true);
    call.input.data = upload_shared_input(batch);
  }
  staging_.adopt(call);
  check_stream(batch, staging_.frame_bytes() != 0);
  try {
    run();
  } catch (...) {
    if (batch.stream) drain(*device_, {*batch.stream});
    drain_queues();
    throw;
  }
}

const std::byte* GpuEngine::upload_shared_input(const Batch& batch) {
  // There is room for floats, so that no later call allocates.
  if (!shared_input_)
    shared_input_ = device_->allocate(batch.format.sizes.count * sizeof(float), Memory::device);
  device_->copy_now(shared_input_.get(), batch.input.data, batch.format.frame_bytes());
  return static_cast<const std::byte*>(shared_input_.get());
}

std::size_t GpuEngine::frames_within(std::size_t bytes) const {
  const std::size_t frame_bytes = std::max<std::size_t>(staging_.frame_bytes(), 1);
  return std::bit_floor(std::max<std::size_t>(bytes / frame_bytes, 1));
}

}  // namespace parifold
