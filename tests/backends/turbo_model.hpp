#pragma once

#include <span>
#include <vector>

#include "plan/turbo/turbo_rules.hpp"

namespace parifold::test {

// The CPU's 16-bit turbo kernel in plain 32-bit integers, so that an overflow there shows too. It
// gives the posteriors of the k bits after all iterations. `values` are those of all variables.
std::vector<int> windowed_turbo_posteriors(const CodeBlock& block, const TurboRules& rules,
                                           std::size_t lanes, std::span<const int> values);

}  // namespace parifold::test
