#pragma once

#include <optional>

#include "plan/ldpc/ldpc_plan.hpp"
#include "plan/ldpc/tie_break.hpp"

namespace parifold {

// As plan/ldpc/tie_break.hpp has it, for a frame whose posteriors lie `stride` apart and are
// `units_per_nat` times the caller's. It calls `set(variable, posterior)` at most once.
template <class T, class Set>
void seek_a_tie(const LdpcPlan& plan, const Batch& batch, std::size_t frame, TieWatch& watch,
                const T* posteriors, std::size_t stride, float units_per_nat, Set set) {
  const float unit = units_per_nat * kLn2;
  const auto posterior_at = [&](std::uint32_t edge) {
    return static_cast<float>(posteriors[plan.checks.links[edge] * stride]) / unit;
  };
  using Check = CheckOfFrame<decltype(posterior_at)>;
  std::optional<Check> first_odd;
  std::uint32_t odd_checks = 0;
  for (const NodeGroup& group : plan.checks.groups) {
    for (std::uint32_t member = 0; member < group.count; ++member) {
      const Check check{group, member, posterior_at};
      const std::uint32_t row = plan.checks.nodes[group.first_node + member];
      if (!check.is_odd(batch.syndromes && get_bit(batch.syndromes[frame], row))) continue;
      if (odd_checks++ == 0) first_odd.emplace(check);
    }
    if (odd_checks > MOST_ODD_CHECKS) break;
  }
  if (!watch.note(odd_checks) || !first_odd) return;
  first_odd->turn_the_weakest([&](std::uint32_t edge, float change) {
    set(plan.checks.links[edge], static_cast<T>((posterior_at(edge) + change) * unit));
    watch.has_guessed = true;
  });
}

}  // namespace parifold
