#include "backends/opencl/device/device.hpp"

#include <algorithm>
#include <cstring>

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::opencl {
namespace {

// An Event is recorded many times, and an OpenCL event once. This is the latest, or null.
cl_event& latest_of(Event event) { return *static_cast<cl_event*>(event.handle); }

void forget(cl_event& event) {
  if (event != nullptr) api().clReleaseEvent(event);
  event = nullptr;
}

}  // namespace

OpenClDevice::OpenClDevice(cl_device_id id)
    : id_(id),
      limits_(limits_of(id)),
      free_bytes_(device_fact<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE)) {
  cl_int status = CL_SUCCESS;
  context_ = api().clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
  check(status, "open the device");
  queue_ = OpenClDevice::make_queue();
}

OpenClDevice::AllocatedBuffer OpenClDevice::allocation_with(const void* pointer) const {
  const auto* const address = static_cast<const std::byte*>(pointer);
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return {};
  auto [start, allocation] = *std::prev(after);
  allocation.offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  return allocation.offset < allocation.bytes ? allocation : AllocatedBuffer{};
}

OpenClDevice::BufferPlace OpenClDevice::place_of(const void* pointer) const {
  const AllocatedBuffer allocation = allocation_with(pointer);
  return allocation.is_pinned ? BufferPlace{} : BufferPlace{allocation.buffer, allocation.offset};
}

Residence OpenClDevice::residence_of(const void* pointer) {
  const AllocatedBuffer allocation = allocation_with(pointer);
  if (allocation.buffer == nullptr) return Residence::pageable;
  return allocation.is_pinned ? Residence::pinned : Residence::device;
}

// Pinned memory is a buffer that stays mapped. Where one that large cannot be had, it is ordinary
// memory.
std::shared_ptr<void> OpenClDevice::allocate(std::size_t bytes, Memory memory) {
  const bool pinned = memory == Memory::pinned;
  bytes = std::max<std::size_t>(bytes, 1);
  const bool is_too_large = bytes > limits_.allocation_bytes;
  if (pinned && is_too_large)
    return {::operator new(bytes), [](void* data) { ::operator delete(data); }};
  const std::string action =
      fmt::format("allocate {} bytes of {} memory", bytes, pinned ? "pinned" : "device");
  cl_int status = is_too_large ? CL_INVALID_BUFFER_SIZE : CL_SUCCESS;
  check(status, action.c_str());
  cl_mem made = api().clCreateBuffer(
      context_, CL_MEM_READ_WRITE | (pinned ? CL_MEM_ALLOC_HOST_PTR : 0), bytes, nullptr, &status);
  check(status, action.c_str());
  const Owned<cl_mem> buffer(made, api().clReleaseMemObject);

  const std::shared_ptr<void> addresses = pinned ? nullptr : reserve_addresses(bytes);
  void* const start = pinned ? api().clEnqueueMapBuffer(queue_of(*queue_), made, CL_TRUE,
                                                        CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                                        nullptr, nullptr, &status)
                             : addresses.get();
  check(start == nullptr && status == CL_SUCCESS ? CL_OUT_OF_HOST_MEMORY : status, action.c_str());
  const std::size_t counted = pinned ? 0 : bytes;
  {
    const std::lock_guard lock(mutex_);
    allocations_[static_cast<std::byte*>(start)] = {made, bytes, pinned};
    free_bytes_ -= counted;
  }
  return {start, [this, buffer, addresses, counted](void* data) {
            {
              const std::lock_guard lock(mutex_);
              allocations_.erase(static_cast<std::byte*>(data));
              free_bytes_ += counted;
            }
            if (addresses) return;
            api().clEnqueueUnmapMemObject(queue_of(*queue_), buffer.get(), data, 0, nullptr,
                                          nullptr);
            api().clFinish(queue_of(*queue_));
          }};
}

// A driver may grant more than it has, which makes the count negative.
std::size_t OpenClDevice::free_bytes() {
  const std::lock_guard lock(mutex_);
  return static_cast<std::ptrdiff_t>(free_bytes_) < 0
             ? 0
             : std::min(free_bytes_, limits_.allocation_bytes);
}

std::shared_ptr<Queue> OpenClDevice::make_queue() {
  cl_int status = CL_SUCCESS;
  cl_command_queue handle = api().clCreateCommandQueue(context_, id_, 0, &status);
  check(status, "create a queue");
  return {new Queue{handle}, [](const Queue* queue) {
            api().clFinish(queue_of(*queue));
            api().clReleaseCommandQueue(queue_of(*queue));
            delete queue;
          }};
}

std::shared_ptr<Event> OpenClDevice::make_event() {
  struct Holder {
    cl_event latest = nullptr;
    Event event{static_cast<void*>(&latest)};
    ~Holder() { forget(latest); }
  };
  const auto holder = std::make_shared<Holder>();
  return {holder, &holder->event};
}

void OpenClDevice::clear(Queue queue, void* memory, std::size_t bytes) {
  const cl_uint zero = 0;
  const std::size_t pattern = bytes % sizeof zero == 0 ? sizeof zero : 1;
  check(api().clEnqueueFillBuffer(queue_of(queue), place_of(memory).buffer, &zero, pattern, 0,
                                  bytes, 0, nullptr, nullptr),
        "clear memory");
}

// As in CUDA, pageable memory may be used again as soon as this returns.
void OpenClDevice::copy(Queue queue, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  require_no_fork();
  const AllocatedBuffer target = allocation_with(to);
  const AllocatedBuffer source = allocation_with(from);
  const bool to_device = target.buffer != nullptr && !target.is_pinned;
  const bool from_device = source.buffer != nullptr && !source.is_pinned;
  cl_command_queue handle = queue_of(queue);
  const cl_bool blocks = target.is_pinned || source.is_pinned ? CL_FALSE : CL_TRUE;
  if (to_device && from_device) {
    check(api().clEnqueueCopyBuffer(handle, source.buffer, target.buffer, source.offset,
                                    target.offset, bytes, 0, nullptr, nullptr),
          "copy");
  } else if (to_device) {
    check(api().clEnqueueWriteBuffer(handle, target.buffer, blocks, target.offset, bytes, from, 0,
                                     nullptr, nullptr),
          "copy");
  } else if (from_device) {
    check(api().clEnqueueReadBuffer(handle, source.buffer, blocks, source.offset, bytes, to, 0,
                                    nullptr, nullptr),
          "copy");
  } else {
    finish(queue);
    std::memcpy(to, from, bytes);
  }
  check(api().clFlush(handle), "copy");
}

void OpenClDevice::record(Queue queue, Event event) {
  forget(latest_of(event));
  check(api().clEnqueueMarkerWithWaitList(queue_of(queue), 0, nullptr, &latest_of(event)),
        "record an event");
  check(api().clFlush(queue_of(queue)), "record an event");
}

void OpenClDevice::hold_until(Queue queue, Event event) {
  if (latest_of(event) != nullptr)
    check(api().clEnqueueBarrierWithWaitList(queue_of(queue), 1, &latest_of(event), nullptr),
          "order two queues");
}

bool OpenClDevice::reached(Event event) {
  cl_int state = CL_COMPLETE;
  if (latest_of(event) != nullptr)
    check(api().clGetEventInfo(latest_of(event), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                               &state, nullptr),
          "decode");
  check(std::min(state, CL_SUCCESS), "decode");
  return state == CL_COMPLETE;
}

void OpenClDevice::wait(Event event) {
  require_no_fork();
  if (latest_of(event) != nullptr) check(api().clWaitForEvents(1, &latest_of(event)), "decode");
}

void OpenClDevice::finish(Queue queue) { check(api().clFinish(queue_of(queue)), "decode"); }

void OpenClDevice::copy_now(void* to, const void* from, std::size_t bytes) {
  copy(*queue_, to, from, bytes);
  finish(*queue_);
}

}  // namespace parifold::opencl
