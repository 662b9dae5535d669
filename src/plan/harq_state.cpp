#include "plan/harq_state.hpp"

#include <utility>

namespace parifold {

void HarqState::bring_to_host(const FrameLayout& layout, std::size_t frame_count) {
  if (key.empty()) {
    const std::size_t blocks = frame_count * layout.blocks.size();
    host.soft.assign(frame_count * layout.variables, 0);
    host.passed.assign(blocks, 0);
    host.bits.assign(blocks * layout.harq_block_bytes, 0);
    // A retransmission then allocates nothing.
    host_before_.soft.reserve(host.soft.size());
    host_before_.passed.reserve(host.passed.size());
    host_before_.bits.reserve(host.bits.size());
  } else if (is_on_device) {
    host = device->download();
  }
  is_on_device = false;
}

void HarqState::begin_call(std::uint64_t number) {
  facts_before_ = static_cast<const HarqFacts&>(*this);
  if (!key.empty() && !is_on_device) host_before_ = host;
  if (device) side_before_ = device->side;
  call = number;
}

void HarqState::undo_call() noexcept {
  std::swap(static_cast<HarqFacts&>(*this), facts_before_);
  if (!key.empty() && !is_on_device) std::swap(host, host_before_);
  if (device) device->side = side_before_;
}

}  // namespace parifold
