#pragma once

#include <memory>
#include <vector>

#include "backends/device.hpp"

namespace parifold {

// Owns the device memory that a kernel's arguments point to.
class Allocations {
 public:
  explicit Allocations(Device& device) : device_(device) {}

  template <class T>
  const T* upload(std::span<const T> table) {
    return static_cast<const T*>(owned_.emplace_back(device_.upload(table)).get());
  }
  template <class T>
  const T* upload(const std::vector<T>& table) {
    return upload(std::span(table));
  }

  template <class T>
  T* allocate(std::size_t count) {
    return static_cast<T*>(
        owned_.emplace_back(device_.allocate(count * sizeof(T), Memory::device)).get());
  }

  template <class T>
  T* zeros(std::size_t count, Queue queue) {
    T* const memory = allocate<T>(count);
    if (count != 0) device_.clear(queue, memory, count * sizeof(T));
    return memory;
  }

  void release() { owned_.clear(); }

 private:
  Device& device_;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace parifold
