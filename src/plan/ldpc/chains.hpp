#pragma once

#include <optional>
#include <vector>

#include "plan/ldpc/chain_types.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold {

struct Chains {
  std::vector<ChainGroup> groups;
  // Each layer is a run of `groups`.
  std::vector<Layer> layers;
  // If not, the chains are paths.
  bool are_stars = false;
};

struct ChainedPlan {
  // Its checks are in a new order, and its layers have only those that are in no chain.
  LdpcPlan plan;
  Chains chains;
};

// None unless the plan is for layered sum-product in few bits on a long code, and that has enough
// chains of the kind.
std::optional<ChainedPlan> with_paths(const LdpcPlan& plain,
                                      Precision precision = Precision::automatic);
std::optional<ChainedPlan> with_stars(const LdpcPlan& plain,
                                      Precision precision = Precision::automatic);

}  // namespace parifold
