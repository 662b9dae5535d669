#include "plan/ldpc/chains.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "plan/ldpc/chain_search.hpp"
#include "plan/ldpc/layers.hpp"

namespace parifold {
namespace {

// Where shared variables are rarer, the added layers cost more than the chains save.
constexpr std::size_t kMostEdgesForASharedVariable = 32;

// Stars take more layers than single checks do. With more than this, a layer no longer fills a
// card.
constexpr std::size_t kMostLayersOfStars = 48;

ChainGroup add_group(std::span<const Chain* const> chains, const NodeTable& table,
                     Grouper& grouper) {
  const std::uint32_t length = chains.front()->length;
  std::vector<std::uint32_t> rows(chains.size());
  for (std::uint32_t place = 0; place < length; ++place) {
    std::ranges::transform(chains, rows.begin(),
                           [&](const Chain* chain) { return chain->checks[place].row; });
    grouper.add_group(rows);
    const NodeGroup& group = table.groups.back();
    for (std::size_t member = 0; member < chains.size(); ++member) {
      const auto& last_links = chains[member]->checks[place].last_links;
      for (std::size_t i = 0; i < last_links.size(); ++i) {
        if (last_links[i] != Chain::kNone)
          grouper.move_link(group, member, last_links[i], group.degree - 2 + i);
      }
    }
  }
  return {table.groups[table.groups.size() - length], length};
}

ChainedPlan laid_out(const LdpcPlan& plain, const FoundChains& found) {
  const SparseMatrix& matrix = *plain.matrix;
  ChainedPlan chained{.plan = plain, .chains = {}};
  LdpcPlan& plan = chained.plan;
  Chains& chains = chained.chains;
  plan.checks = {};
  Grouper grouper(plan.checks, matrix, find_leaves(matrix));
  std::vector<std::uint32_t> all(found.chains.size());
  std::iota(all.begin(), all.end(), 0);
  for (const auto& members : fewest_layers(found.variables, std::move(all))) {
    std::map<std::pair<std::size_t, std::uint32_t>, std::vector<const Chain*>, std::greater<>>
        by_size;
    for (const std::uint32_t index : members) {
      const Chain& chain = found.chains[index];
      by_size[{matrix.row(chain.checks[0].row).size(), chain.length}].push_back(&chain);
    }
    const auto first = static_cast<std::uint32_t>(chains.groups.size());
    for (const auto& [size, alike] : by_size) {
      for (std::size_t i = 0; i < alike.size(); i += kGroupSize) {
        const std::size_t count = std::min<std::size_t>(kGroupSize, alike.size() - i);
        chains.groups.push_back(
            add_group(std::span(alike).subspan(i, count), plan.checks, grouper));
      }
    }
    chains.layers.push_back({.first_group = first,
                             .groups = static_cast<std::uint32_t>(chains.groups.size()) - first,
                             .largest_degree = chains.groups[first].first.degree});
  }
  plan.layers.clear();
  for (const auto& layer : fewest_layers(matrix, found.lone_checks))
    plan.layers.push_back(grouper.add(layer));
  plan.groups_with_leaves = grouper.finish();
  return chained;
}

bool may_have_chains(const LdpcPlan& plan, Precision precision) {
  return plan.n > kLongestShortCode && plan.rules.check_rule == CheckRule::sum_product &&
         !plan.rules.flooding && precision == Precision::automatic;
}

// Each joins a check to the one before it.
std::size_t count_joints(const LdpcPlan& plan, const FoundChains& found) {
  return plan.m - found.lone_checks.size() - found.chains.size();
}

}  // namespace

std::optional<ChainedPlan> with_paths(const LdpcPlan& plain, Precision precision) {
  if (!may_have_chains(plain, precision)) return {};
  const FoundChains found = find_paths(*plain.matrix);
  if (count_joints(plain, found) * kMostEdgesForASharedVariable <= plain.edges) return {};
  return laid_out(plain, found);
}

std::optional<ChainedPlan> with_stars(const LdpcPlan& plain, Precision precision) {
  if (!may_have_chains(plain, precision) || plain.groups_with_leaves.empty()) return {};
  const FoundChains found = find_stars(*plain.matrix);
  if (2 * count_joints(plain, found) <= plain.m) return {};
  ChainedPlan starred = laid_out(plain, found);
  if (starred.chains.layers.size() > kMostLayersOfStars) return {};
  starred.chains.are_stars = true;
  return starred;
}

}  // namespace parifold
