// From the decoder's beliefs to float posteriors. A thread block takes a code block.
#include <cuda_fp16.h>

#include "backends/cuda/turbo/turbo.hpp"
#include "stages/round_blocks.hpp"

namespace parifold::cuda {
namespace {

using turbo::kSubwindowSteps;

constexpr unsigned kPosteriorThreads = 128;

__global__ void __launch_bounds__(kPosteriorThreads) write_posteriors(const RoundTables round) {
  const Block block = block_numbered(round, blockIdx.x);
  if (block.is.workspaces.soft == 0 || block.state->passed != 0) return;
  const std::uint32_t k = block.is.workspaces.k;
  const turbo::Workspace workspace(block.word, turbo::windows_of(k));
  const auto* const interleaver =
      static_cast<const std::uint16_t*>(code_table(&block, block.code->interleaver_at));
  const float nats_per_unit = block.state->factor / block.state->units;
  const auto write = [&](std::size_t variable, std::uint32_t place, std::uint32_t step) {
    const __half belief =
        __ushort_as_half(workspace.beliefs()[place].steps[step % kSubwindowSteps]);
    const bool is_filler = variable % 3 == 0 && variable / 3 < block.is.fillers;
    float& posterior = workspace.excess()[variable];
    posterior =
        is_filler ? CERTAIN_LLR : bounded_llr(__half2float(belief) * nats_per_unit + posterior);
  };
  for (std::uint32_t step = threadIdx.x; step < k; step += blockDim.x) {
    for (std::uint32_t stream = 0; stream < 3; ++stream)
      write(stream == 0 ? 3 * interleaver[step] : 3 * step + stream,
            turbo::place_of_subwindow(turbo::windows_of(k), stream, step / kSubwindowSteps), step);
  }
  if (3 * k + threadIdx.x < block.is.workspaces.variables)
    write(3 * k + threadIdx.x, workspace.tail_place() + threadIdx.x / kSubwindowSteps, threadIdx.x);
}

}  // namespace

void write_turbo_posteriors(cudaStream_t stream, const Round& round) {
  if (round.soft) write_posteriors<<<round.blocks, kPosteriorThreads, 0, stream>>>(round.on_device);
}

}  // namespace parifold::cuda
