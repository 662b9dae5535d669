#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <new>

#include "core/os/system.hpp"

namespace parifold::cpu {

// Memory that is aligned for vectors and only grows.
template <class T>
class AlignedArray {
 public:
  // Returns at least `count` values. They are all zero if the array had to grow.
  T* fit(std::size_t count) {
    if (count <= size_) return memory_.get();
    size_ = 0;
    memory_ = hwy::AllocateAligned<T>(count);
    if (!memory_) throw std::bad_alloc();
    prefer_huge_pages(memory_.get(), count * sizeof(T));
    std::fill_n(memory_.get(), count, T{0});
    size_ = count;
    return memory_.get();
  }

 private:
  hwy::AlignedFreeUniquePtr<T[]> memory_;  // NOLINT(*-avoid-c-arrays)
  std::size_t size_ = 0;
};

}  // namespace parifold::cpu
