// A device with memory of its own, and the kinds of kernel that run on one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>

#include "parifold/buffer.hpp"
#include "plan/job.hpp"
#include "plan/round.hpp"

namespace parifold {

class SimulationKernels;

// The driver's handles: for CUDA, a stream and an event.
struct Queue {
  void* handle = nullptr;
};
struct Event {
  void* handle = nullptr;
};

// Failures throw DeviceError.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // Makes this the calling thread's device, as every other call needs. Returns the driver's context
  // to restore, which may be none. If the driver has failed, the next call says so.
  virtual void* enter() noexcept { return nullptr; }
  virtual void leave(void* /*previous*/) noexcept {}

  virtual std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) = 0;
  virtual std::size_t free_bytes() = 0;
  virtual std::size_t largest_allocation() const { return ~std::size_t{0}; }
  // Whether `pointer` is in this device's memory.
  virtual bool holds(const void* pointer) = 0;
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

  // For simulations. The device must outlive them.
  virtual std::unique_ptr<SimulationKernels> make_simulation_kernels() = 0;

  template <class T>
  std::shared_ptr<void> upload(std::span<const T> table) {
    auto memory = allocate(table.size_bytes(), Memory::device);
    copy_now(memory.get(), table.data(), table.size_bytes());
    return memory;
  }
};

class ActiveDevice {
 public:
  explicit ActiveDevice(Accelerator& device) : device_(device), previous_(device.enter()) {}
  ActiveDevice(const ActiveDevice&) = delete;
  ActiveDevice& operator=(const ActiveDevice&) = delete;
  ~ActiveDevice() { device_.leave(previous_); }

 private:
  Accelerator& device_;
  void* previous_;
};

// Kernels take batches whose every pointer is in device memory, or in pinned memory that they
// reach.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual std::string name() const = 0;
  virtual std::size_t frames_in_flight() const = 0;
};

// Decodes a batch in one launch, and keeps no state: launches may overlap.
class OneShotKernel : public Kernel {
 public:
  virtual void launch(Queue queue, const Batch& batch) = 0;
};

// Keeps frames in slots and works one iteration at a time.
class LaneKernel : public Kernel {
 public:
  // Empties the slots. Returns how many this batch will use.
  virtual std::size_t begin(Queue queue, std::size_t frames) = 0;
  // Iterates once, writes out the frames that are done, and gives their slots to waiting frames
  // with numbers below `available`.
  virtual void step(Queue queue, const Batch& batch, std::size_t available) = 0;
  // Where a step leaves the number of the first frame that is not done, in device memory.
  virtual const std::uint64_t* progress() const = 0;
};

// Takes a round of one family's blocks from its input to its output. Launches may overlap. Its
// frames in flight are blocks of the largest size.
class RoundKernel : public Kernel {
 public:
  // Of such a block.
  virtual std::size_t most_variables() const = 0;
  // As TurboRules::may_settle_on_noise.
  virtual bool needs_evidence(const CodeBlock& /*block*/) const { return false; }
  // Enough for the usual calls within `limits`.
  virtual std::size_t workspace_bytes_for(const CallLimits& limits) const = 0;

  // A group without slots. The first block of its kind brings the tables to the device.
  virtual BlockGroup group_for(const CodeBlock& block, bool soft) = 0;
  // Numbers the groups' thread blocks, and tells `round` about them.
  virtual void form_ctas(std::span<BlockGroup> groups, Round& round) const = 0;
  virtual void launch(Queue queue, const Round& round, const RoundOnHost& tables) = 0;
};

using AnyKernel = std::variant<std::unique_ptr<OneShotKernel>, std::unique_ptr<LaneKernel>>;

}  // namespace parifold
