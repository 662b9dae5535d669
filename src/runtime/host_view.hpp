// Lets the host look at a caller's array, which may be in a GPU's memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "backends/device.hpp"
#include "runtime/transfer/staging.hpp"

namespace parifold {

// `device` may be null, which stands for the CPU.
inline bool is_on_device(Device* device, const void* pointer) {
  if (device == nullptr || !device->is_gpu()) return false;
  const ActiveDevice active(*device);
  return device->residence_of(pointer) >= Residence::device;
}

// `data` itself, or a copy of its bytes in `room`.
inline const std::byte* host_view(Device* device, const void* data, std::span<std::byte> room) {
  if (!is_on_device(device, data)) return static_cast<const std::byte*>(data);
  const ActiveDevice active(*device);
  device->copy_now(room.data(), data, room.size());
  return room.data();
}

// Some frames of an array in the kernels' form, from `first` on. They may be in `room`, which has
// their size.
inline const std::byte* host_frames(Device* device, const void* array, const Conversion& conversion,
                                    std::size_t first, std::span<std::byte> room) {
  const auto* const bytes = static_cast<const std::byte*>(array);
  if (!conversion.is_needed())
    return host_view(device, bytes + first * conversion.frame_bytes(), room);
  if (!is_on_device(device, array)) {
    read_converted(array, conversion, first * conversion.frame_bytes(), room);
    return room.data();
  }
  conversion.require_plain_bytes();
  std::vector<std::byte> bits(room.size() / conversion.frame_bytes() * conversion.values);
  host_view(device, bytes + first * conversion.values, bits);
  for (std::byte& bit : bits) bit = std::min(bit, std::byte{1});
  read_converted(bits.data(), conversion, 0, room);
  return room.data();
}

}  // namespace parifold
