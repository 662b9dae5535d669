// What the streamed kernel's launches for a layer have in common.
#pragma once

#include "backends/cuda/device/early_start.cuh"
#include "backends/cuda/streamed/streamed.hpp"

namespace parifold::cuda {

// Each group has `blocks` along x.
using LayerKernel = void (*)(StreamedPlan, StreamedState, LayerPart, std::uint32_t blocks);

// `config` has one block along x for each group.
inline void launch_layer(LayerKernel kernel, cudaLaunchConfig_t config, const StreamedPlan& plan,
                         const StreamedState& state, const LayerPart& part, std::uint32_t blocks) {
  config.gridDim.x *= blocks;
  launch_kernel(kernel, config, part.starts_early, plan, state, part, blocks);
}

__device__ inline std::uint32_t syndromes_of(const StreamedState& state, std::size_t check,
                                             std::uint32_t vector) {
  return state.syndromes[check * state.vectors + vector];
}

// A vector's byte for variable 0. Those of the next variables are kSignVectors apart.
__device__ inline std::uint8_t* signs_of(const StreamedPlan& plan, const StreamedState& state,
                                         std::uint32_t vector) {
  return state.signs + std::size_t{vector / kSignVectors} * plan.n * kSignVectors +
         vector % kSignVectors;
}

// Whether anything will look at the decisions that this iteration leaves.
__device__ inline bool needs_decisions(const StreamedState& state, bool is_open) {
  return is_open || state.counters->needs_decisions != 0;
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
