#include "plan/harq_state.hpp"

namespace parifold {

void HarqState::bring_to_host(const FrameLayout& layout, std::size_t frame_count) {
  if (key.empty()) {
    const std::size_t blocks = frame_count * layout.blocks.size();
    host.soft.assign(frame_count * layout.variables, 0);
    host.passed.assign(blocks, 0);
    host.bits.assign(blocks * layout.harq_block_bytes, 0);
  } else if (is_on_device) {
    host = device->download();
  }
  is_on_device = false;
}

}  // namespace parifold
