#include "plan/ldpc/ldpc_block_plan.hpp"

#include <utility>

#include "codes/standards/standard_ldpc.hpp"

namespace parifold {

// A short NR block has about 10 variables for each bit of its message and CRC.
std::size_t ldpc_workspace_bytes(const CallLimits& limits, std::size_t value_bytes) {
  constexpr std::size_t kVariablesForABit = 11;
  constexpr std::size_t kMoreForABlock = 512;
  return value_bytes * (limits.message_bits * kVariablesForABit + limits.blocks * kMoreForABlock);
}

EncoderPlan plan_encoder(const StandardLdpc& code) {
  std::vector<EncoderPlan::Step> steps;
  std::vector<Circulant> terms;
  const auto end_step = [&](Circulant target) {
    steps.push_back({target, static_cast<std::uint32_t>(terms.size())});
  };
  for (const auto& sums : code.generator()) {
    for (std::uint32_t column = 0; column < sums.size(); ++column) {
      for (std::uint32_t shift = 0; shift < code.matrix().z; ++shift) {
        if (sums[column][shift] != 0) terms.push_back({column, shift});
      }
    }
    end_step({static_cast<std::uint32_t>(sums.size() + steps.size()), 0});
  }
  for (const ParityStep& step : code.parity_steps()) {
    terms.insert(terms.end(), step.terms.begin(), step.terms.end());
    end_step(step.target);
  }
  return {std::move(steps), std::move(terms), code.matrix().staircase};
}

}  // namespace parifold
