// A further transmission of a frame that has passed, as plan/evidence.h has it.
#pragma once

#include "backends/cuda/round.cuh"

namespace parifold::cuda {

// The block has been decoded from this transmission alone. It gets its stored bits back, unless
// this is new data, with which its sums then start anew. The whole thread block calls this, and
// `encode(bits, visit)`, which calls `visit(variable, bit)` once for each variable in some thread.
template <class Encode, class IsFiller, class IsParity>
__device__ void settle_repeat(const RoundBlock& block, Encode encode, IsFiller is_filler,
                              IsParity is_parity) {
  __shared__ common::Agreement all;
  SlotState& state = block.state();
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
  if (threadIdx.x == 0) all = {};
  bool is_new = __syncthreads_or(differs) != 0;
  if (state.unsatisfied != 0) {
    common::Agreement own{};
    encode(block.harq_bits(), [&](std::uint32_t variable, unsigned bit) {
      if (!is_filler(variable))
        common::compare_with_word(&own, input_of(variable), sums[variable], bit,
                                  is_parity(variable));
    });
    static_assert(sizeof own == AGREEMENT_INTS * sizeof(int));
    for (int i = 0; i < AGREEMENT_INTS; ++i)
      atomicAdd(reinterpret_cast<int*>(&all) + i, reinterpret_cast<const int*>(&own)[i]);
    __syncthreads();
    is_new = common::contradicts(all);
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
