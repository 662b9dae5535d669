// backends/ccsds_turbo/decoder.cl, as CUDA. A thread block takes a code block.
#include <cuda_bf16.h>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "backends/gpu/turbo/ccsds_turbo.hpp"
#include "core/group.h"

#undef COMMON
#define COMMON __device__ __forceinline__

namespace parifold::common {
namespace {

namespace floats {
COMMON float native_exp2(float x) { return exp2f(x); }
COMMON float native_log2(float x) { return __log2f(x); }
#include "backends/gpu/turbo/ccsds_floats.cl"
}  // namespace floats

#undef LANES
#undef OCTAVE
#undef ZERO_LEVEL

// Two windows in a thread, in bfloat16: it has the range of a float, and its bits are within 0.09
// of an octave of a logarithm. So a level is simply those bits. The two levels in a word are the
// number low + 65536 high, which plain integer sums keep apart.
namespace pairs {
#define LANES 2
#define OCTAVE 128
#define ZERO_LEVEL 0x4000
using Levels = uint;
using StoredLevel = ushort;
using Odds = __nv_bfloat162;
using StoredOdds = ushort;

constexpr uint kBothHalves = 0x10001;

COMMON Odds odds_of(Levels bits) { return reinterpret_cast<const Odds&>(bits); }
COMMON Levels level_of(Odds odds) { return reinterpret_cast<const uint&>(odds); }
COMMON StoredOdds stored_odds(float odds) { return __float_as_uint(odds) >> 16; }
COMMON Levels unit_level() { return stored_odds(1) * kBothHalves; }
COMMON Odds all_odds(float odds) { return odds_of(stored_odds(odds) * kBothHalves); }
COMMON Odds larger_odds(Odds a, Odds b) { return __hmax2(a, b); }
COMMON Odds multiply_add(Odds a, Odds b, Odds c) {
#if __CUDA_ARCH__ >= 800
  return __hfma2(a, b, c);
#else
  return a * b + c;
#endif
}
COMMON Levels load_levels(const StoredLevel* from) { return *reinterpret_cast<const uint*>(from); }
COMMON Levels without_bias(Levels levels) { return levels - ZERO_LEVEL * kBothHalves; }
COMMON void store_levels(Levels levels, StoredLevel* to) {
  *reinterpret_cast<uint*>(to) = levels + ZERO_LEVEL * kBothHalves;
}
COMMON Odds load_odds(const StoredOdds* from) { return *reinterpret_cast<const Odds*>(from); }
// A neighbour's window may be in another word.
COMMON void store_odds(Odds odds, StoredOdds* to) {
  to[0] = static_cast<ushort>(level_of(odds));
  to[1] = level_of(odds) >> 16;
}
#include "backends/gpu/turbo/ccsds_workspace.cl"  // NOLINT(readability-duplicate-include)
}  // namespace pairs

}  // namespace
}  // namespace parifold::common

namespace parifold::cuda {
namespace {

using common::CcsdsRules;
using common::CcsdsWindows;

// This many leave a thread all 255 registers. With more, the spills cost more than they hide.
constexpr unsigned kBlocksOnAMultiprocessor = 4;

template <bool kIsLean, bool kMaxLog>
__global__ void __launch_bounds__(CCSDS_MOST_WINDOWS / 2, kBlocksOnAMultiprocessor)
    decode_pairs(const CcsdsWindows cut, const CcsdsRules rules, const Workspaces workspaces,
                 std::uint8_t* memory, const std::uint16_t* sources) {
  extern __shared__ uint4 exchanged[];
  __shared__ common::pairs::Doubts doubts;
  auto* const levels = reinterpret_cast<std::uint16_t*>(exchanged);
  common::pairs::decode_ccsds_workspace(cut, rules, workspaces, memory, blockIdx.x, sources, levels,
                                        kIsLean, kMaxLog, &doubts);
}

template <bool kMaxLog>
__global__ void __launch_bounds__(CCSDS_MOST_WINDOWS)
    decode_floats(const CcsdsWindows cut, const CcsdsRules rules, const Workspaces workspaces,
                  std::uint8_t* memory, const std::uint16_t* sources) {
  __shared__ common::floats::Doubts doubts;
  common::floats::decode_ccsds_workspace(cut, rules, workspaces, memory, blockIdx.x, sources,
                                         nullptr, false, kMaxLog, &doubts);
}

// Before compute capability 8.0, bfloat16 is only emulated.
std::uint32_t lanes_for(const Plan& plan) {
  const bool is_exact = plan.options.precision == Precision::f32;
  return is_exact || attribute(cudaDevAttrComputeCapabilityMajor) < 8 ? 1 : 2;
}

class CudaCcsdsKernel : public CcsdsTurboKernel {
 public:
  explicit CudaCcsdsKernel(const KernelRequest& request)
      : CcsdsTurboKernel(request.plan, request.device, make_stages(), lanes_for(request.plan)) {}

  std::size_t frames_in_flight() const override { return frames_in_flight_; }

 private:
  void launch_decoder(Queue queue, const CcsdsLaunch& launch) override {
    const bool is_paired = lanes_ == 2;
    const auto kernel = !is_paired ? (rules_.log_map ? decode_floats<false> : decode_floats<true>)
                        : !rules_.log_map             ? decode_pairs<false, true>
                        : launch.workspaces.soft != 0 ? decode_pairs<false, false>
                                                      : decode_pairs<true, false>;
    const std::size_t shared = is_paired ? exchanged_values(launch.cut) * sizeof(std::uint16_t) : 0;
    kernel<<<launch.workspaces.count, launch.cut.windows / lanes_, shared, stream_of(queue)>>>(
        launch.cut, launch.rules, launch.workspaces, launch.memory, launch.sources);
  }

  std::size_t frames_in_flight_ =
      kBlocksOnAMultiprocessor * attribute(cudaDevAttrMultiProcessorCount);
};

}  // namespace

std::unique_ptr<BlockKernel> make_ccsds_turbo_kernel(const KernelRequest& request) {
  return std::make_unique<CudaCcsdsKernel>(request);
}

}  // namespace parifold::cuda
