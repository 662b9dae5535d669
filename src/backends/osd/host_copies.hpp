#pragma once

#include <vector>

#include "backends/device.hpp"
#include "core/bits.hpp"

namespace parifold {

// Lets the host work on some of a device's arrays. On the CPU, they are simply themselves.
class HostCopies {
 public:
  explicit HostCopies(Device& device) : device_(device) {}

  // Forgets the last arrays, and makes room for so many bytes in up to kMostArrays.
  void begin(std::size_t bytes) {
    outputs_.clear();
    used_ = 0;
    bytes += kMostArrays * kAlignment;
    if (!device_.is_gpu() || bytes <= size_) return;
    size_ = 0;
    memory_ = device_.allocate(bytes, Memory::pinned);
    size_ = bytes;
  }

  // The copy is there once the queue has finished.
  template <class T>
  T* fetch(Queue queue, T* array, std::size_t bytes) {
    if (!device_.is_gpu()) return array;
    void* const copy = static_cast<std::byte*>(memory_.get()) + used_;
    used_ += round_up(bytes, kAlignment);
    device_.copy(queue, copy, array, bytes);
    if constexpr (!std::is_const_v<T>) outputs_.push_back({array, copy, bytes});
    return static_cast<T*>(copy);
  }

  // Returns when the arrays that are not const have the host's changes.
  void write_back(Queue queue) {
    for (const auto& [array, copy, bytes] : outputs_) device_.copy(queue, array, copy, bytes);
    device_.finish(queue);
  }

 private:
  static constexpr std::size_t kMostArrays = 16;
  static constexpr std::size_t kAlignment = 128;

  struct CopiedArray {
    void* array;
    const void* copy;
    std::size_t bytes;
  };

  Device& device_;
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  std::vector<CopiedArray> outputs_;
};

}  // namespace parifold
