// A further transmission of a frame that has passed, as stages/repeats.h has it.
#pragma once

#include "backends/cuda/device/round.cuh"
#include "stages/repeats.h"
#include "stages/variable_kinds.h"

namespace parifold::cuda {

// The block has been decoded from this transmission alone. It gets its stored bits back, unless
// this is new data, with which its sums then start anew. The whole thread block calls this, and
// `encode(bits, visit)`, which calls `visit(variable, bit)` once for each variable in some thread.
template <class Encode, class IsFiller>
__device__ void settle_repeat(const RoundBlock& block, bool is_turbo, Encode encode,
                              IsFiller is_filler) {
  __shared__ common::Agreement all;
  BlockState& state = block.state();
  float* const sums = block.harq_sums();
  const auto input_of = [&](std::uint32_t variable) {
    std::uint32_t nans = 0;
    return is_filler(variable)
               ? 0
               : with_input(block, block.series, variable, 0, state.input_gain, nans);
  };
  bool differs = false;
  for (std::uint32_t byte = threadIdx.x; 8 * byte < block.group.k; byte += blockDim.x)
    differs |= block.bits()[byte] != block.harq_bits()[byte];
  for (unsigned level = threadIdx.x; level < LEVELS; level += blockDim.x)
    common::clear_level(&all, level);
  bool is_new = __syncthreads_or(differs) != 0;
  if (state.unsatisfied != 0) {
    encode(block.harq_bits(), [&](std::uint32_t variable, unsigned bit) {
      if (is_filler(variable)) return;
      const auto vote = [&](std::uint32_t* row, float value) {
        atomicAdd(&row[common::place_of_vote(value)], common::vote_of(value, bit));
      };
      vote(all.sent[common::kind_of_variable(is_turbo, block.group.k, variable)],
           input_of(variable));
      vote(all.earlier, sums[variable]);
    });
    __syncthreads();
    is_new = __syncthreads_or(threadIdx.x == 0 && common::contradicts(&all)) != 0;
  }
  __syncthreads();
  if (is_new) {
    for (std::uint32_t variable = threadIdx.x; variable < block.group.variables;
         variable += blockDim.x)
      sums[variable] = input_of(variable);
    return;
  }
  block.recall_bits();
  if (threadIdx.x == 0) {
    state.passed = 1;
    state.iterations = state.unsatisfied = 0;
  }
  __syncthreads();
}

}  // namespace parifold::cuda
