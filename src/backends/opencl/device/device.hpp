#pragma once

#include <map>
#include <mutex>

#include "backends/device.hpp"
#include "backends/opencl/device/limits.hpp"

namespace parifold::opencl {

inline cl_command_queue queue_of(Queue queue) {
  return static_cast<cl_command_queue>(queue.handle);
}

// OpenCL 1.2 has buffers, where the runtime wants pointers. So each buffer is given addresses that
// nothing else can have, and that lead back to it.
class OpenClDevice : public Device {
 public:
  // A null buffer if the pointer is not to this device's memory.
  struct BufferPlace {
    cl_mem buffer = nullptr;
    std::size_t offset = 0;
  };

  explicit OpenClDevice(cl_device_id id);

  cl_device_id id() const { return id_; }
  cl_context context() const { return context_; }
  const Limits& limits() const { return limits_; }
  BufferPlace place_of(const void* pointer) const;

  std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) override;
  // No more than one allocation may have. What other programs use cannot be asked for.
  std::size_t free_bytes() override;
  std::size_t largest_allocation() const override { return limits_.allocation_bytes; }
  Residence residence_of(const void* pointer) override;
  std::shared_ptr<Queue> make_queue() override;
  std::shared_ptr<Event> make_event() override;
  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override;
  void clear(Queue queue, void* memory, std::size_t bytes) override;
  void record(Queue queue, Event event) override;
  void hold_until(Queue queue, Event event) override;
  bool reached(Event event) override;
  void wait(Event event) override;
  void finish(Queue queue) override;
  void copy_now(void* to, const void* from, std::size_t bytes) override;
  std::unique_ptr<KeyKernels> make_key_kernels(ThreadPool& threads) override;
  std::unique_ptr<FrameKernels> make_frame_kernels() override;
  std::unique_ptr<DeviceDemapper> make_demapper() override;

 private:
  struct AllocatedBuffer {
    cl_mem buffer = nullptr;
    std::size_t bytes = 0;
    bool is_pinned = false;
    std::size_t offset = 0;
  };

  AllocatedBuffer allocation_with(const void* pointer) const;

  cl_device_id id_;
  Limits limits_;
  cl_context context_ = nullptr;
  // For what is done at once.
  std::shared_ptr<Queue> queue_;
  mutable std::mutex mutex_;
  std::map<const std::byte*, AllocatedBuffer> allocations_;
  std::size_t free_bytes_;
};

}  // namespace parifold::opencl
