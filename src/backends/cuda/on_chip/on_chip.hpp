// The kernel for a code that fits in shared memory: a thread block decodes two frames in half
// precision, or one in float32.
#pragma once

#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold::cuda {

// The plan in device memory. What fits on the chip has indices of 16 bits.
struct OnChipPlan {
  struct OnChipSide {
    const NodeGroup* groups;
    const std::uint16_t* nodes;
    const std::uint16_t* links;
    std::uint32_t group_count;
  };

  LdpcRules rules;
  std::uint32_t n;
  std::uint32_t edges;
  std::uint32_t sent;
  std::uint32_t layer_count;
  OnChipSide checks;
  OnChipSide variables;
  const Layer* layers;
  const std::int32_t* sources;
};

constexpr unsigned kMostOnChipThreads = 1024;

// The __global__ function, which takes an OnChipPlan and a Batch.
const void* on_chip_function(const LdpcRules& rules, unsigned frames_in_a_word);

}  // namespace parifold::cuda
