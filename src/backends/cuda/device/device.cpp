#include "backends/cuda/device/device.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "backends/cuda/device/context.hpp"
#include "backends/gpu/frames/frame_kernels.hpp"
#include "backends/keys/key_kernels.hpp"
#include "core/errors.hpp"

namespace parifold::cuda {
namespace {

cudaEvent_t event_of(Event event) { return static_cast<cudaEvent_t>(event.handle); }

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int index) : index_(index), context_(index) {}

  bool takes_streams() const override { return true; }
  bool reads_round_tables() const override { return true; }

  void* enter() noexcept override { return context_.enter(); }
  void leave(void* previous) noexcept override { context_.leave(previous); }

  std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) override {
    const bool pinned = memory == Memory::pinned;
    bytes = std::max<std::size_t>(bytes, 1);
    void* pointer = nullptr;
    const cudaError_t status = pinned ? cudaHostAlloc(&pointer, bytes, cudaHostAllocPortable)
                                      : cudaMalloc(&pointer, bytes);
    if (status != cudaSuccess) {
      check(status,
            fmt::format("allocate {} bytes of {} memory", bytes, pinned ? "pinned" : "device")
                .c_str());
    }
    return {pointer, context_.deleter(pinned ? cudaFreeHost : cudaFree)};
  }

  std::size_t free_bytes() override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "ask for the free memory");
    return free;
  }

  Residence residence_of(const void* pointer) override {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, pointer), "find where a buffer is");
    switch (attributes.type) {
      case cudaMemoryTypeHost: return Residence::pinned;
      case cudaMemoryTypeManaged: return Residence::device;
      case cudaMemoryTypeDevice:
        return attributes.device == index_ ? Residence::device : Residence::other_device;
      default: return Residence::pageable;
    }
  }

  bool kernels_reach_pinned() const override {
    int same_addresses = 0;
    check(cudaDeviceGetAttribute(&same_addresses, cudaDevAttrUnifiedAddressing, index_),
          "describe a device");
    return same_addresses != 0;
  }

  // A blocking stream waits for what the caller has put on the default stream.
  std::shared_ptr<Queue> make_queue() override {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreate(&stream), "create a stream");
    return {new Queue{stream}, context_.deleter([](const Queue* queue) {
              cudaStreamDestroy(stream_of(*queue));
              delete queue;
            })};
  }

  std::shared_ptr<Event> make_event() override {
    cudaEvent_t handle = nullptr;
    check(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming), "create an event");
    return {new Event{handle}, context_.deleter([](const Event* event) {
              cudaEventDestroy(event_of(*event));
              delete event;
            })};
  }

  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(queue)), "copy");
  }

  void clear(Queue queue, void* memory, std::size_t bytes) override {
    check(cudaMemsetAsync(memory, 0, bytes, stream_of(queue)), "clear memory");
  }

  void record(Queue queue, Event event) override {
    check(cudaEventRecord(event_of(event), stream_of(queue)), "record an event");
  }

  void hold_until(Queue queue, Event event) override {
    check(cudaStreamWaitEvent(stream_of(queue), event_of(event)), "order two streams");
  }

  bool reached(Event event) override {
    const cudaError_t status = cudaEventQuery(event_of(event));
    if (status != cudaErrorNotReady) check(status, "decode");
    return status == cudaSuccess;
  }

  void wait(Event event) override { check(cudaEventSynchronize(event_of(event)), "decode"); }
  void finish(Queue queue) override { check(cudaStreamSynchronize(stream_of(queue)), "decode"); }

  void copy_now(void* to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    copy({cudaStreamPerThread}, to, from, bytes);
    finish({cudaStreamPerThread});
  }

  std::unique_ptr<KeyKernels> make_key_kernels(ThreadPool& /*threads*/) override {
    return cuda::make_key_kernels();
  }
  std::unique_ptr<FrameKernels> make_frame_kernels() override { return cuda::make_frame_kernels(); }
  std::unique_ptr<DeviceDemapper> make_demapper() override { return cuda::make_demapper(); }

 private:
  int index_;
  Context context_;
};

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Otherwise the next launch would report this error as its own.
  cudaGetLastError();
  const bool wrong_build =
      status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction;
  fail_device("cuda: cannot {}: {}{}", action, cudaGetErrorString(status),
              wrong_build ? "; build with CMAKE_CUDA_ARCHITECTURES set for this card" : "");
}

std::size_t attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "find the current device");
  check(cudaDeviceGetAttribute(&value, which, device), "ask for the device's limits");
  return static_cast<std::size_t>(value);
}

std::size_t shared_bytes_for_a_block() {
  constexpr std::size_t kOfTheOldestCard = 65536;
  const std::size_t own = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  const char* const forced = std::getenv("PARIFOLD_CUDA_SHARED_BYTES");
  if (forced == nullptr) return own;
  const std::string_view text = forced;
  std::size_t bytes = 0;
  if (std::from_chars(forced, forced + text.size(), bytes).ptr != forced + text.size() ||
      bytes < kOfTheOldestCard)
    refuse("PARIFOLD_CUDA_SHARED_BYTES must be at least {}, not '{}'", kOfTheOldestCard, text);
  return std::min(own, bytes);
}

std::shared_ptr<Device> open_card(int index) { return std::make_shared<CudaDevice>(index); }

}  // namespace parifold::cuda
