// backends/gpu/frames/simulation_kernels.cl, as CUDA.
#include <algorithm>
#include <array>
#include <vector>

#include "backends/cuda/device/device.hpp"
#include "backends/gpu/frames/frame_kernels.hpp"
#include "core/bits.hpp"
#include "core/group.h"
#include "core/philox.h"
#include "stages/observables.h"

namespace parifold::common {
namespace {

__device__ uint get_global_id(int /*dimension*/) { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ uint popcount(uint word) { return __popc(word); }

#undef COMMON
#define COMMON __device__ __forceinline__
#define KERNEL __global__
#include "backends/gpu/frames/simulation_kernels.cl"

}  // namespace
}  // namespace parifold::common

namespace parifold::cuda {
namespace {

class CudaFrameKernels : public FrameKernels {
  void launch_items(Queue queue, FrameStep step, std::size_t items, common::LaunchFacts facts,
                    std::span<const void* const> buffers) override {
    constexpr unsigned kThreads = 256;
    constexpr std::size_t kMostBuffers = 5;
    std::array<const void*, kMostBuffers> others{};
    std::ranges::copy(buffers, others.begin());
    std::array<void*, 1 + kMostBuffers> arguments = {&facts};
    for (std::size_t i = 0; i < kMostBuffers; ++i)
      arguments[1 + i] = static_cast<void*>(&others[i]);
    check(cudaLaunchKernel(functions_[static_cast<std::size_t>(step)],
                           static_cast<unsigned>(ceil_div(items, kThreads)), kThreads,
                           arguments.data(), 0, stream_of(queue)),
          "launch the kernel");
  }

#define ADDRESS_OF_KERNEL(name) reinterpret_cast<const void*>(common::name),
  std::vector<const void*> functions_ = {FRAME_STEPS(ADDRESS_OF_KERNEL)};
};

}  // namespace

std::unique_ptr<FrameKernels> make_frame_kernels() { return std::make_unique<CudaFrameKernels>(); }

}  // namespace parifold::cuda
