#include "backends/cuda/device/context.hpp"

#include "backends/cuda/device/device.hpp"

namespace parifold::cuda {
namespace {

struct Driver {
  decltype(&cuCtxGetCurrent) get_current =
      driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) set_current =
      driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");

  CUcontext current() const {
    CUcontext context = nullptr;
    return get_current(&context) == CUDA_SUCCESS ? context : nullptr;
  }
};

// Only the first call can throw, and a Context's constructor makes that one.
const Driver& driver() {
  static const Driver found;
  return found;
}

}  // namespace

Context::Context(int card) {
  auto* const previous = driver().current();
  const cudaError_t status = cudaSetDevice(card);
  handle_ = driver().current();
  leave(previous);
  check(status, "select the device");
}

// NOLINTBEGIN(bugprone-exception-escape): the constructor has found the driver.
void* Context::enter() const noexcept {
  auto* const previous = driver().current();
  if (previous != handle_) driver().set_current(handle_);
  return previous;
}

void Context::leave(void* previous) const noexcept {
  if (previous != handle_) driver().set_current(static_cast<CUcontext>(previous));
}
// NOLINTEND(bugprone-exception-escape)

}  // namespace parifold::cuda
