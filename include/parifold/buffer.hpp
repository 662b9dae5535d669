#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace parifold {

class Device;

/// On a CPU device, both are ordinary memory.
enum class Memory : std::uint8_t {
  pinned,  ///< Host memory that a GPU reads and writes at the link's full speed.
  device,  ///< The GPU's own memory: the host must not touch it but through `write` and `read`.
};

/// Memory from `Decoder::allocate`. It may outlive the decoder. Copies share the memory.
class Buffer {
 public:
  Buffer() = default;

  std::size_t size() const { return size_; }

  template <class T>
  std::span<T> as() const {
    return {static_cast<T*>(data_.get()), size_ / sizeof(T)};
  }

  /// Copy to or from the start of the buffer, and return when that is done.
  void write(std::span<const std::byte> from) const;
  void read(std::span<std::byte> to) const;

 private:
  friend class Decoder;
  Buffer(std::shared_ptr<Device> device, std::size_t size, Memory memory);
  void copy(void* to, const void* from, std::size_t size) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<void> data_;
  std::size_t size_ = 0;
};

}  // namespace parifold
