// A device: its memory, and the queues in which its work is ordered.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "parifold/buffer.hpp"

namespace parifold {

class FrameKernels;
class KeyKernels;
class ThreadPool;
struct Demapping;

// The driver's handles: for CUDA, a stream and an event.
struct Queue {
  void* handle = nullptr;
};
struct Event {
  void* handle = nullptr;
};

// Where an array lies, as a device sees it.
enum class Residence : std::uint8_t { pageable, pinned, device, other_device };

// Runs stages/symbols/ on a GPU.
class DeviceDemapper {
 public:
  virtual ~DeviceDemapper() = default;
  virtual void run(Queue queue, const Demapping& demapping) = 0;
};

// Failures throw DeviceError.
class Device {
 public:
  virtual ~Device() = default;

  virtual bool is_gpu() const { return true; }
  // Whether a call may name a stream of the caller's.
  virtual bool takes_streams() const { return false; }
  // Whether its kernels find their way through a round's tables, which are then uploaded.
  virtual bool reads_round_tables() const { return false; }

  // Makes this the calling thread's device, as every other call needs. Returns the driver's context
  // to restore, which may be none. If the driver has failed, the next call says so.
  virtual void* enter() noexcept { return nullptr; }
  virtual void leave(void* /*previous*/) noexcept {}

  virtual std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) = 0;
  virtual std::size_t free_bytes() = 0;
  virtual std::size_t largest_allocation() const { return ~std::size_t{0}; }
  virtual Residence residence_of(const void* pointer) = 0;
  // Whether a kernel can write to pinned memory, at the host's address for it.
  virtual bool kernels_reach_pinned() const { return false; }

  virtual std::shared_ptr<Queue> make_queue() = 0;
  virtual std::shared_ptr<Event> make_event() = 0;

  // These add to a queue and may return at once.
  virtual void copy(Queue queue, void* to, const void* from, std::size_t bytes) = 0;
  // `memory` starts an allocation of device memory.
  virtual void clear(Queue queue, void* memory, std::size_t bytes) = 0;
  virtual void record(Queue queue, Event event) = 0;
  virtual void hold_until(Queue queue, Event event) = 0;

  virtual bool reached(Event event) = 0;
  virtual void wait(Event event) = 0;
  virtual void finish(Queue queue) = 0;
  // Returns when the bytes have arrived.
  virtual void copy_now(void* to, const void* from, std::size_t bytes) = 0;

  // Only a GPU has these. The device must outlive them.
  virtual std::unique_ptr<FrameKernels> make_frame_kernels() = 0;
  virtual std::unique_ptr<DeviceDemapper> make_demapper() { return nullptr; }
  // The device and the threads must outlive the result.
  virtual std::unique_ptr<KeyKernels> make_key_kernels(ThreadPool& threads) = 0;

  template <class T>
  std::shared_ptr<void> upload(std::span<const T> table) {
    auto memory = allocate(table.size_bytes(), Memory::device);
    copy_now(memory.get(), table.data(), table.size_bytes());
    return memory;
  }
};

class ActiveDevice {
 public:
  explicit ActiveDevice(Device& device) : device_(device), previous_(device.enter()) {}
  ActiveDevice(const ActiveDevice&) = delete;
  ActiveDevice& operator=(const ActiveDevice&) = delete;
  ~ActiveDevice() { device_.leave(previous_); }

 private:
  Device& device_;
  void* previous_;
};

}  // namespace parifold
