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

// Some of an array in the kernels' form, in which `first_byte` counts too. It may be in `room`,
// which has its size. Unpacked bits are taken in whole frames.
inline const std::byte* host_values(Device* device, const void* array, const Conversion& conversion,
                                    std::size_t first_byte, std::span<std::byte> room) {
  const auto* const bytes = static_cast<const std::byte*>(array);
  if (!conversion.is_needed()) return host_view(device, bytes + first_byte, room);
  if (!is_on_device(device, array)) {
    read_converted(array, conversion, first_byte, room);
    return room.data();
  }
  conversion.require_plain_bytes();
  std::vector<std::byte> bits(room.size() / conversion.frame_bytes() * conversion.values);
  host_view(device, bytes + first_byte / conversion.frame_bytes() * conversion.values, bits);
  for (std::byte& bit : bits) bit = std::min(bit, std::byte{1});
  read_converted(bits.data(), conversion, 0, room);
  return room.data();
}

}  // namespace parifold
