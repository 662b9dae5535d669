// backends/keys/steps.cl, as CUDA.
#include <array>

#include "backends/cuda/device/device.hpp"
#include "backends/keys/key_kernels.hpp"
#include "core/group.h"
#include "stages/symbols/elementary.h"

namespace parifold::common {
namespace {

#undef COMMON
#define COMMON __device__ __forceinline__

// Unlike CUDA's own functions, these spend nothing on subnormals.
COMMON float native_exp2(float exponent) {
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}
COMMON float native_log2(float value) {
  float exponent = 0;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(exponent) : "f"(value));
  return exponent;
}
COMMON float native_divide(float above, float below) {
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(below));
  return above * inverse;
}

#include "backends/keys/one_lane.cl"
#include "backends/keys/steps.cl"

template <uint kStep>
__global__ void __launch_bounds__(MOST_KEY_THREADS) key_step(uchar* arena) {
  __shared__ KeyRoom room;
  run_key_step(kStep, arena, blockIdx.x, &room, nullptr);
}

}  // namespace
}  // namespace parifold::common

namespace parifold::cuda {
namespace {

class CudaKeyKernels : public KeyKernels {
  void run(Queue queue, std::uint32_t step, void* arena,
           std::span<const common::KeyFrame> frames) override {
#define ADDRESS_OF_STEP(number) common::key_step<number>,
    constexpr std::array kSteps = {EACH_KEY_STEP(ADDRESS_OF_STEP)};
    kSteps.at(step)<<<static_cast<unsigned>(frames.size()), threads_for(step, frames), 0,
                      stream_of(queue)>>>(static_cast<std::uint8_t*>(arena));
    check(cudaGetLastError(), "launch the kernel");
  }
};

}  // namespace

std::unique_ptr<KeyKernels> make_key_kernels() { return std::make_unique<CudaKeyKernels>(); }

}  // namespace parifold::cuda
