#include "runtime/gpu_engine.hpp"

#include <algorithm>
#include <bit>

#include "core/errors.hpp"

namespace parifold {

void GpuEngine::decode(const Batch& batch) {
  const ActiveDevice active(*device_);
  Batch call = batch;
  if (const std::uint32_t* const positions = batch.selection.positions) {
    auto& copy = selections_[positions];
    if (!copy) copy = device_->upload(std::span(positions, batch.selection.count));
    call.selection.positions = static_cast<const std::uint32_t*>(copy.get());
  }
  staging_.adopt(call);
  if (batch.stream && staging_.frame_bytes() != 0) {
    refuse("a call on the caller's stream needs every buffer in device memory");
  }
  run();
}

std::size_t GpuEngine::frames_within(std::size_t bytes) const {
  return std::bit_floor(std::max<std::size_t>(bytes / staging_.frame_bytes(), 1));
}

}  // namespace parifold
