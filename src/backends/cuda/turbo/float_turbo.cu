// backends/gpu/turbo/float_decoder.cl, as CUDA.
#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "backends/gpu/turbo/float_turbo.hpp"
#include "core/group.h"
#include "plan/turbo/windows.hpp"

#undef COMMON
#define COMMON __device__ __forceinline__
#define OUT_OF_LINE __device__ __noinline__
#define SOFT 1
#define COMPACT 0

namespace parifold::common {
namespace {

__device__ float native_exp(float x) { return __expf(x); }
__device__ float native_log(float x) { return __logf(x); }

namespace max_log_map {
#define LOG_MAP 0
#include "backends/gpu/turbo/float_decoder.cl"
#undef LOG_MAP
}  // namespace max_log_map

namespace log_map {
#define LOG_MAP 1
#include "backends/gpu/turbo/float_decoder.cl"  // NOLINT(readability-duplicate-include)
}  // namespace log_map

}  // namespace
}  // namespace parifold::common

namespace parifold::cuda {
namespace {

template <auto kDecode>
__global__ void __launch_bounds__(turbo::kMostWindows)
    decode_floats(const TurboRules rules, const BlockGroup group, std::uint8_t* memory,
                  const std::uint32_t* crc_weights) {
  extern __shared__ float room[];
  __shared__ std::uint32_t tally[2];
  kDecode(rules.iterations, rules.early_stop ? 1 : 0, rules.scale, group.workspaces, memory,
          blockIdx.x, static_cast<const std::uint16_t*>(group.tables), crc_weights, room, tally);
}

class CudaFloatTurboKernel : public FloatTurboKernel {
 public:
  explicit CudaFloatTurboKernel(const KernelRequest& request)
      : FloatTurboKernel(request.plan, request.device, make_stages()) {}

  std::size_t frames_in_flight() const override { return frames_in_flight_; }

 private:
  void launch_decoder(Queue queue, const BlockGroup& group, std::uint8_t* memory,
                      const std::uint32_t* crc_weights) override {
    const std::size_t windows = turbo::windows_of(group.workspaces.k);
    const auto threads = static_cast<unsigned>(round_up(windows, 32));
    const auto kernel = rules_.log_map ? decode_floats<common::log_map::decode_turbo_block>
                                       : decode_floats<common::max_log_map::decode_turbo_block>;
    kernel<<<group.workspaces.count, threads, local_bytes(windows, threads), stream_of(queue)>>>(
        rules_.limited_to(group.workspaces.iterations), group, memory, crc_weights);
  }

  std::size_t frames_in_flight_ = 4 * attribute(cudaDevAttrMultiProcessorCount);
};

}  // namespace

std::unique_ptr<BlockKernel> make_float_turbo_kernel(const KernelRequest& request) {
  return std::make_unique<CudaFloatTurboKernel>(request);
}

}  // namespace parifold::cuda
