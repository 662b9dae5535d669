// From sm_90 on, a kernel may start before the one before it in its stream has ended. That hides
// the gap between them.
#pragma once

#include "backends/cuda/device/device.hpp"

namespace parifold::cuda {

// Every thread of such a kernel must call this before it touches what other kernels do, or returns.
// When a kernel starts, all but the one before it have ended.
__device__ inline void await_the_launch_before() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// `starts_early` needs `runs_sm_90_code()`.
template <class... Parameters, class... Arguments>
void launch_kernel(void (*kernel)(Parameters...), cudaLaunchConfig_t config, bool starts_early,
                   const Arguments&... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &early;
  config.numAttrs = starts_early ? 1 : 0;
  cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace parifold::cuda
