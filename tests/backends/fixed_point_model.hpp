#pragma once

#include <span>
#include <vector>

#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold::test {

// The CPU's 16-bit kernels in plain integers: the posteriors after all of the plan's iterations.
// `syndrome` has a byte for each row.
std::vector<int> fixed_point_posteriors(const LdpcPlan& plan, std::span<const float> llrs,
                                        std::span<const std::uint8_t> syndrome);

int fixed_point_prior(float llr);

}  // namespace parifold::test
