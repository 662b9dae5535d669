// What the streamed kernel's launches for a layer have in common.
#pragma once

#include "backends/cuda/streamed/streamed.hpp"

namespace parifold::cuda {

// Each group has `blocks` along x.
using LayerKernel = void (*)(StreamedPlan, StreamedState, LayerPart, std::uint32_t blocks);

// A layer's kernel may be started before the one before it has ended, which hides the gap between
// them. Every thread must call this before it touches what other layers do, or returns. When a
// kernel starts, all but that one have ended.
__device__ inline void await_the_layer_before() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// `config` has one block along x for each group.
inline void launch_layer(LayerKernel kernel, cudaLaunchConfig_t config, const StreamedPlan& plan,
                         const StreamedState& state, const LayerPart& part, std::uint32_t blocks) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  config.attrs = &overlap;
  config.numAttrs = part.starts_early ? 1 : 0;
  config.gridDim.x *= blocks;
  cudaLaunchKernelEx(&config, kernel, plan, state, part, blocks);
}

__device__ inline std::uint32_t syndromes_of(const StreamedState& state, std::size_t check,
                                             std::uint32_t vector) {
  return state.syndromes[check * state.vectors + vector];
}

// Most threads have nothing to add, and find that out without an atomic.
__device__ inline void report_unsettled(const StreamedState& state, std::uint32_t vector,
                                        VectorFlags flags, std::uint32_t lanes) {
  lanes &= flags.active & ~flags.unsettled;
  auto* const word = reinterpret_cast<std::uint32_t*>(&state.flags[vector]);
  if (lanes != 0 && (lanes & ~*static_cast<volatile std::uint32_t*>(word)) != 0)
    atomicOr(word, lanes);
}

}  // namespace parifold::cuda
