#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

#include "backends/accelerator.hpp"

namespace parifold::cuda {

// Throws a DeviceError that says what was being done.
void check(cudaError_t status, const char* action);

// Of the active device.
std::size_t attribute(cudaDeviceAttr which);

inline cudaStream_t stream_of(Queue queue) { return static_cast<cudaStream_t>(queue.handle); }

// Owns the device memory that a kernel's arguments point to.
class Allocations {
 public:
  explicit Allocations(Accelerator& device) : device_(device) {}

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
    check(cudaMemsetAsync(memory, 0, count * sizeof(T), stream_of(queue)), "clear memory");
    return memory;
  }

  void release() { owned_.clear(); }

 private:
  Accelerator& device_;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace parifold::cuda
