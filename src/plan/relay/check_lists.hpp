// A plan's checks one after another, for kernels that take a check's edges together.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold {

// The checks are in the order of the plan's updates.
struct CheckLists {
  explicit CheckLists(const LdpcPlan& plan);

  // Each check's row in the matrix.
  std::vector<std::uint32_t> rows;
  // Each of these two has one more entry, for the end. No two checks of a layer share a variable.
  std::vector<std::uint32_t> first_edges = {0};
  std::vector<std::uint32_t> layer_starts = {0};
  // For each edge.
  std::vector<std::uint32_t> variables;
};

}  // namespace parifold
