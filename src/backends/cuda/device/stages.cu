// The stages of stages/pipeline.h, as CUDA. A thread block takes a code block.
#include <algorithm>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/early_start.cuh"
#include "stages/round_blocks.hpp"

namespace parifold::cuda {
namespace {

constexpr unsigned kMostStageThreads = 512;

// A kernel has only the stages of `kCompiled`, so that the usual ones need few registers.
template <std::uint32_t kCompiled>
__global__ void __launch_bounds__(kMostStageThreads)
    run_stages(const RoundTables round, std::uint32_t stages) {
  const Block block = kCompiled == STAGE(end_frame) ? first_block_of_frame(round, blockIdx.x)
                                                    : block_numbered(round, blockIdx.x);
  await_the_launch_before();
#define RUN_STAGE(name, Room)                            \
  if constexpr ((kCompiled & STAGE(name)) != 0) {        \
    __shared__ common::Room room;                        \
    if ((stages & block.is.stages & STAGE(name)) != 0) { \
      common::name(&block, &room);                       \
      __syncthreads();                                   \
    }                                                    \
  }
  ALL_STAGES(RUN_STAGE)
}

class CudaStages : public StageRunner {
 public:
  void run(Queue queue, const Round& round, std::uint32_t stages) override {
    constexpr std::uint32_t kJoining =
        STAGE(descramble_message) | STAGE(join_block) | STAGE(end_frame);
    constexpr std::uint32_t kEncoding =
        STAGE(encode_variables) | STAGE(write_soft_output) | STAGE(scramble_output);
    // A few blocks are done soonest with many threads each. Many hide each other's waits.
    const bool is_small = round.is_small();
    const std::size_t threads = ceil_div(round.most_variables_in_a_block, is_small ? 8 : 96);
    launch_stages<kStagesBeforeDecoding>(queue, round, stages, threads);
    launch_stages<kStagesAfterDecoding & ~kEncoding & ~kJoining>(queue, round, stages, threads);
    launch_stages<kEncoding>(queue, round, stages, threads);
    // A frame of one block needs no launch of its own to end it.
    const std::uint32_t later = round.blocks == round.frames ? 0 : STAGE(end_frame);
    launch_stages<kJoining>(queue, round, stages & ~later, is_small ? 256 : 64);
    launch_stages<STAGE(end_frame)>(queue, round, stages & later, 256);
    check(cudaGetLastError(), "launch the decoder");
  }

 private:
  template <std::uint32_t kCompiled>
  void launch_stages(Queue queue, const Round& round, std::uint32_t stages,
                     std::size_t threads) const {
    if ((stages & kCompiled) == 0) return;
    threads = std::min<std::size_t>(round_up(threads, 64), kMostStageThreads);
    launch_kernel(run_stages<kCompiled>,
                  {.gridDim = kCompiled == STAGE(end_frame) ? round.frames : round.blocks,
                   .blockDim = static_cast<unsigned>(threads),
                   .stream = stream_of(queue)},
                  may_start_early_ && round.is_small(), round.on_device, stages);
  }

  bool may_start_early_ = runs_sm_90_code();
};

}  // namespace

bool runs_sm_90_code() {
  cudaFuncAttributes built{};
  check(cudaFuncGetAttributes(&built, run_stages<STAGE(end_frame)>), "load the kernel");
  return built.ptxVersion >= 90;
}

std::unique_ptr<StageRunner> make_stages() { return std::make_unique<CudaStages>(); }

}  // namespace parifold::cuda
