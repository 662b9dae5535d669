// Lets the host look at a caller's array, which may be in a GPU's memory.
#pragma once

#include <cstddef>
#include <span>

#include "backends/device.hpp"

namespace parifold {

// `device` may be null, which stands for the CPU.
inline bool is_on_device(Device* device, const void* pointer) {
  if (device == nullptr || !device->is_gpu()) return false;
  const ActiveDevice active(*device);
  return device->holds(pointer);
}

// `data` itself, or a copy of its bytes in `room`.
inline const std::byte* host_view(Device* device, const void* data, std::span<std::byte> room) {
  if (!is_on_device(device, data)) return static_cast<const std::byte*>(data);
  const ActiveDevice active(*device);
  device->copy_now(room.data(), data, room.size());
  return room.data();
}

}  // namespace parifold
