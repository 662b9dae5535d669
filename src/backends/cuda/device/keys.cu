// backends/keys/steps.cl, as CUDA.
#include <cooperative_groups.h>

#include <array>

#include "backends/cuda/device/device.hpp"
#include "backends/keys/key_kernels.hpp"
#include "core/group.h"
#include "stages/symbols/elementary.h"

namespace parifold::common {
namespace {

#undef COMMON
#define COMMON __device__ __forceinline__

// From sm_90 on, the group of a frame is a cluster of thread blocks. A multiprocessor then holds
// parts of several frames, and one computes while another waits for memory.
#if __CUDA_ARCH__ >= 900
using Cluster = cooperative_groups::cluster_group;
COMMON uint get_local_id(int /*dimension*/) {
  return Cluster::block_rank() * blockDim.x + threadIdx.x;
}
COMMON uint get_local_size(int /*dimension*/) { return Cluster::num_blocks() * blockDim.x; }
COMMON bool is_first_in_group() { return get_local_id(0) == 0; }
COMMON void wait_for_group() { Cluster::sync(); }
COMMON uint own_group() { return blockIdx.x / Cluster::num_blocks(); }
template <class Room>
COMMON Room* shared_by_group(Room* room) {
  return Cluster::map_shared_rank(room, 0);
}
#else
COMMON uint own_group() { return blockIdx.x; }
template <class Room>
COMMON Room* shared_by_group(Room* room) {
  return room;
}
#endif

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
COMMON void prefetch(const short* line, size_t /*count*/) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(line));
}

#include "backends/keys/one_lane.cl"
#include "backends/keys/steps.cl"
// It builds on the steps.
#include "backends/keys/spread.cl"

template <uint kStep>
__global__ void __launch_bounds__(MOST_KEY_THREADS(kStep)) key_step(uchar* arena, uint frames) {
  __shared__ KeyRoom room;
  run_gpu_key_step(kStep, arena, own_group(), frames, shared_by_group(&room));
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
    const unsigned threads = threads_for(step, frames);
    const unsigned blocks =
        step == KEY_DECODE && has_clusters_ ? std::min(kBlocksInACluster, threads / KEY_BUNDLE) : 1;
    cudaLaunchAttribute cluster{};
    cluster.id = cudaLaunchAttributeClusterDimension;
    cluster.val.clusterDim = {blocks, 1, 1};
    const cudaLaunchConfig_t config{
        .gridDim = groups_for(step, frames) * blocks,
        .blockDim = static_cast<unsigned>(round_up(ceil_div(threads, blocks), KEY_BUNDLE)),
        .stream = stream_of(queue),
        .attrs = &cluster,
        .numAttrs = blocks > 1 ? 1U : 0U};
    check(cudaLaunchKernelEx(&config, kSteps.at(step), static_cast<std::uint8_t*>(arena),
                             static_cast<unsigned>(frames.size())),
          "launch the kernel");
  }

  static constexpr unsigned kBlocksInACluster = 4;

  bool has_clusters_ = runs_sm_90_code();
};

}  // namespace

std::unique_ptr<KeyKernels> make_key_kernels() { return std::make_unique<CudaKeyKernels>(); }

}  // namespace parifold::cuda
