// The sizes and tables of LDPC blocks in a round, on any GPU.
#pragma once

#include <vector>

#include "codes/graph/quasi_cyclic.hpp"
#include "plan/job.hpp"

namespace parifold {

// Rounds are sized for blocks like NR's largest.
constexpr std::size_t kLargeLdpcBlockVariables = 26112;

// Enough for the usual calls within `limits`, if a workspace has `value_bytes` for each variable.
std::size_t ldpc_workspace_bytes(const CallLimits& limits, std::size_t value_bytes);

// StandardLdpc::parity_steps, after those that the generator stands for.
struct EncoderPlan {
  struct Step {
    Circulant target;
    // Its terms follow those of the step before.
    std::uint32_t end_of_terms;
  };

  std::vector<Step> steps;
  std::vector<Circulant> terms;
  bool staircase = false;
};

EncoderPlan plan_encoder(const StandardLdpc& code);

}  // namespace parifold
