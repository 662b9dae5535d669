#include "backends/host/host_backend.hpp"

#include <array>
#include <cstring>

#include "backends/gpu/frames/frame_kernels.hpp"
#include "backends/host/host_keys.hpp"

namespace parifold {
namespace {

class HostDevice : public Device {
 public:
  bool is_gpu() const override { return false; }

  std::shared_ptr<void> allocate(std::size_t bytes, Memory /*memory*/) override {
    static constexpr std::align_val_t kCacheLine{64};
    return {::operator new(bytes, kCacheLine),
            [](void* data) { ::operator delete(data, kCacheLine); }};
  }
  std::size_t free_bytes() override { return largest_allocation(); }
  Residence residence_of(const void* /*pointer*/) override { return Residence::device; }

  std::shared_ptr<Queue> make_queue() override { return std::make_shared<Queue>(); }
  std::shared_ptr<Event> make_event() override { return std::make_shared<Event>(); }
  void copy(Queue /*queue*/, void* to, const void* from, std::size_t bytes) override {
    copy_now(to, from, bytes);
  }
  void clear(Queue /*queue*/, void* memory, std::size_t bytes) override {
    std::memset(memory, 0, bytes);
  }
  void record(Queue /*queue*/, Event /*event*/) override {}
  void hold_until(Queue /*queue*/, Event /*event*/) override {}
  bool reached(Event /*event*/) override { return true; }
  void wait(Event /*event*/) override {}
  void finish(Queue /*queue*/) override {}
  void copy_now(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) std::memcpy(to, from, bytes);
  }
  std::unique_ptr<KeyKernels> make_key_kernels(ThreadPool& threads) override {
    return make_host_key_kernels(threads);
  }
  std::unique_ptr<FrameKernels> make_frame_kernels() override { return nullptr; }
};

class HostStages : public StageRunner {
 public:
  explicit HostStages(ThreadPool& threads) : threads_(threads) {}

  void run(Queue /*queue*/, const Round& round, std::uint32_t stages) override {
    threads_.share_out(round.blocks, [&](std::size_t number) {
      run_stages(block_numbered(round, static_cast<std::uint32_t>(number)),
                 stages & ~STAGE(end_frame));
    });
    if ((stages & STAGE(end_frame)) != 0) end_frames(threads_, round, 1);
  }

 private:
  ThreadPool& threads_;
};

}  // namespace

// All decoders share one device, so that a HARQ buffer need not move from one to another.
std::shared_ptr<Device> HostBackend::open_device(int /*index*/) const {
  static const auto device = std::make_shared<HostDevice>();
  return device;
}

std::unique_ptr<StageRunner> HostBackend::make_stages(const KernelRequest& request) const {
  return std::make_unique<HostStages>(request.threads);
}

void run_stages(const Block& block, std::uint32_t stages) {
#define RUN_STAGE(name, Room)                          \
  if ((stages & block.is.stages & STAGE(name)) != 0) { \
    common::Room room;                                 \
    common::name(&block, &room);                       \
  }
  ALL_STAGES(RUN_STAGE)
}

void end_frames(ThreadPool& threads, const Round& round, std::uint32_t least_blocks) {
  threads.share_out(round.frames, [&](std::size_t frame) {
    const Block block = first_block_of_frame(round, static_cast<std::uint32_t>(frame));
    if (block.job.frame.blocks >= least_blocks) run_stages(block, STAGE(end_frame));
  });
}

void common::encode_on_host(const Block* block, const uchar* bits) {
  std::array<std::uint8_t, packed_bytes(kMostBlockVariables)> word;
  const std::size_t variables = block->on_host->variables;
  std::fill_n(word.begin(), packed_bytes(variables), 0);
  encode_block(*block->on_host, bits, word.data(), 0);
  unpack_bits(word.data(), variables, block->word);
}

}  // namespace parifold
