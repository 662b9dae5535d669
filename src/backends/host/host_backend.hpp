// What the back ends on the CPU share: memory as a device, and the stages.
#pragma once

#include <cstdint>

#include "backends/backend.hpp"
#include "stages/round_blocks.hpp"

namespace parifold {

class HostBackend : public Backend {
 public:
  using Backend::Backend;

  bool is_numbered() const final { return false; }
  // The device's queues do their work before they return.
  std::shared_ptr<Device> open_device(int index) const final;
  std::unique_ptr<StageRunner> make_stages(const KernelRequest& request) const final;
};

// Runs those of `stages` that the block needs, on the calling thread.
void run_stages(const Block& block, std::uint32_t stages);

// Runs `end_frame` on each of the round's frames that has at least `least_blocks` blocks.
void end_frames(ThreadPool& threads, const Round& round, std::uint32_t least_blocks);

}  // namespace parifold
