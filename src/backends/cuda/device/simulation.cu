// backends/gpu/simulation/simulation_kernels.cl, as CUDA.
#include <algorithm>
#include <array>

#include "backends/cuda/device/device.hpp"
#include "backends/gpu/simulation/simulation_kernels.hpp"
#include "core/bits.hpp"
#include "core/group.h"
#include "core/philox.h"

namespace parifold::common {
namespace {

__device__ uint get_global_id(int /*dimension*/) { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ uint popcount(uint word) { return __popc(word); }

#undef COMMON
#define COMMON __device__ __forceinline__
#define KERNEL __global__
#include "backends/gpu/simulation/simulation_kernels.cl"

}  // namespace
}  // namespace parifold::common

namespace parifold::cuda {
namespace {

class CudaSimulationKernels : public SimulationKernels {
 public:
  void launch(Queue queue, SimulationStep step, std::size_t items,
              const common::SimulationFacts& facts, std::span<const void* const> buffers) override {
    constexpr unsigned kThreads = 256;
    constexpr std::size_t kMostBuffers = 5;
    common::SimulationFacts first = facts;
    std::array<const void*, kMostBuffers> others{};
    std::ranges::copy(buffers, others.begin());
    std::array<void*, 1 + kMostBuffers> arguments = {&first};
    for (std::size_t i = 0; i < kMostBuffers; ++i)
      arguments[1 + i] = static_cast<void*>(&others[i]);
    check(cudaLaunchKernel(functions_[static_cast<std::size_t>(step)],
                           static_cast<unsigned>(ceil_div(items, kThreads)), kThreads,
                           arguments.data(), 0, stream_of(queue)),
          "launch the kernel");
  }

 private:
  std::array<const void*, 6> functions_ = {reinterpret_cast<const void*>(common::draw_words),
                                           reinterpret_cast<const void*>(common::add_up),
                                           reinterpret_cast<const void*>(common::pack_bits),
                                           reinterpret_cast<const void*>(common::score_frames),
                                           reinterpret_cast<const void*>(common::receive_bits),
                                           reinterpret_cast<const void*>(common::receive_qam)};
};

}  // namespace

std::unique_ptr<SimulationKernels> make_simulation_kernels() {
  return std::make_unique<CudaSimulationKernels>();
}

}  // namespace parifold::cuda
