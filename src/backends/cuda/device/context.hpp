// A card's primary context, bound to a thread and unbound through the driver. The runtime cannot
// put a thread back as it was: cudaGetDevice gives card 0 for a thread that has no context, and
// since CUDA 12, cudaSetDevice makes a context on the card that it selects.
#pragma once

#include <cuda.h>

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::cuda {

// The driver is found at run time, so that the program runs without one.
template <class Function>
Function* driver_function(const char* name) {
  void* const function = find_function(cuda_driver_library(), name);
  if (function == nullptr) fail_device("cuda: {} has no {}", cuda_driver_library(), name);
  return reinterpret_cast<Function*>(function);
}

class Context {
 public:
  // Makes the card's context if it has none, and leaves the thread's as it was.
  explicit Context(int card);

  // As `Device`'s. Neither changes anything on a thread that has this context already.
  void* enter() const noexcept;
  void leave(void* previous) const noexcept;

  // A deleter that calls `release` in this context. On a thread without a context, a call such as
  // cudaFree would make one on card 0.
  template <class Release>
  auto deleter(Release release) const {
    return [context = *this, release](auto* object) {
      void* const previous = context.enter();
      release(object);
      context.leave(previous);
    };
  }

 private:
  CUcontext handle_ = nullptr;
};

}  // namespace parifold::cuda
