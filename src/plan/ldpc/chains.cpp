#include "plan/ldpc/chains.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "plan/ldpc/layers.hpp"

namespace parifold {
namespace {

// Where shared variables are rarer, the added layers cost more than the chains save.
constexpr std::size_t kMostEdgesForASharedVariable = 32;

// Its checks in order, and the shared variable after each but the last.
struct Chain {
  std::array<std::uint32_t, kLongestChain> checks;
  std::array<std::uint32_t, kLongestChain> shared_variables;
  std::uint32_t length;
};

// Goes along each path of checks, and cuts it into chains.
class ChainFinder {
 public:
  explicit ChainFinder(const SparseMatrix& matrix)
      : matrix_(matrix), columns_(matrix.columns()), is_taken_(matrix.rows()) {
    for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
      for (const std::uint32_t column : matrix.row(row)) {
        ++columns_[column].degree;
        columns_[column].rows ^= row;
      }
    }
    for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
      for (std::uint32_t next = row; next != kNone && !is_taken_[next];) next = add_from(next);
    }
  }

  const std::vector<Chain>& chains() const { return chains_; }
  const std::vector<std::uint32_t>& lone_checks() const { return lone_checks_; }
  // A row for each chain.
  const SparseMatrix& variables() const { return variables_; }
  std::size_t shared_variables() const {
    return matrix_.rows() - lone_checks_.size() - chains_.size();
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;

  struct ChainColumn {
    std::uint32_t degree = 0;
    // The exclusive or of the column's rows, which gives either of two rows from the other.
    std::uint32_t rows = 0;
  };

  struct ChainStep {
    std::uint32_t shared_variable;
    std::uint32_t check;
  };

  // Returns the check at which the path goes on.
  std::uint32_t add_from(std::uint32_t check) {
    const auto degree = static_cast<std::uint32_t>(matrix_.row(check).size());
    if (degree < kLeastChainedDegree || degree > kMostChainedDegree) {
      is_taken_[check] = true;
      lone_checks_.push_back(check);
      return kNone;
    }
    Chain chain{};
    held_.clear();
    while (check != kNone && chain.length < longest_chain_of(degree)) {
      is_taken_[check] = true;
      for (const std::uint32_t column : matrix_.row(check)) {
        if (!holds(column)) held_.push_back(column);
      }
      const ChainStep step = step_from(check);
      chain.checks[chain.length] = check;
      chain.shared_variables[chain.length++] = step.shared_variable;
      check = step.check;
    }
    if (chain.length == 1) {
      lone_checks_.push_back(chain.checks[0]);
    } else {
      chains_.push_back(chain);
      variables_.add_row(held_);
    }
    return check;
  }

  // Finds a next check that has nothing else in common with the chain, as that would close a cycle.
  ChainStep step_from(std::uint32_t check) const {
    for (const std::uint32_t column : matrix_.row(check)) {
      if (columns_[column].degree != 2) continue;
      const std::uint32_t other = columns_[column].rows ^ check;
      const auto links = matrix_.row(other);
      if (!is_taken_[other] && links.size() == matrix_.row(check).size() &&
          std::ranges::count_if(links, [&](std::uint32_t link) { return holds(link); }) == 1)
        return {column, other};
    }
    return {kNone, kNone};
  }

  bool holds(std::uint32_t column) const { return std::ranges::find(held_, column) != held_.end(); }

  const SparseMatrix& matrix_;
  std::vector<ChainColumn> columns_;
  std::vector<bool> is_taken_;
  // The variables of the chain that is growing.
  std::vector<std::uint32_t> held_;
  std::vector<Chain> chains_;
  std::vector<std::uint32_t> lone_checks_;
  SparseMatrix variables_{matrix_.columns()};
};

ChainGroup add_group(std::span<const Chain* const> chains, const NodeTable& table,
                     Grouper& grouper) {
  const std::uint32_t length = chains.front()->length;
  std::vector<std::uint32_t> rows(chains.size());
  for (std::uint32_t place = 0; place < length; ++place) {
    std::ranges::transform(chains, rows.begin(),
                           [&](const Chain* chain) { return chain->checks[place]; });
    grouper.add_group(rows);
    const NodeGroup& group = table.groups.back();
    for (std::size_t member = 0; member < chains.size(); ++member) {
      const auto& shared_variables = chains[member]->shared_variables;
      if (place > 0)
        grouper.move_link(group, member, shared_variables[place - 1], group.degree - 2);
      if (place + 1 < length)
        grouper.move_link(group, member, shared_variables[place], group.degree - 1);
    }
  }
  return {table.groups[table.groups.size() - length], length};
}

}  // namespace

std::optional<ChainedPlan> with_chains(const LdpcPlan& plain) {
  if (plain.n <= kLongestShortCode || plain.rules.check_rule != CheckRule::sum_product ||
      plain.rules.flooding)
    return {};
  const SparseMatrix& matrix = *plain.matrix;
  const ChainFinder found(matrix);
  if (found.shared_variables() * kMostEdgesForASharedVariable <= plain.edges) return {};

  ChainedPlan chained{.plan = plain, .chains = {}};
  LdpcPlan& plan = chained.plan;
  Chains& chains = chained.chains;
  plan.checks = {};
  Grouper grouper(plan.checks, matrix, find_leaves(matrix));
  std::vector<std::uint32_t> all(found.chains().size());
  std::iota(all.begin(), all.end(), 0);
  for (const auto& members : fewest_layers(found.variables(), std::move(all))) {
    std::map<std::pair<std::size_t, std::uint32_t>, std::vector<const Chain*>, std::greater<>>
        by_size;
    for (const std::uint32_t index : members) {
      const Chain& chain = found.chains()[index];
      by_size[{matrix.row(chain.checks[0]).size(), chain.length}].push_back(&chain);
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
  for (const auto& layer : fewest_layers(matrix, found.lone_checks()))
    plan.layers.push_back(grouper.add(layer));
  plan.groups_with_leaves = grouper.finish();
  return chained;
}

}  // namespace parifold
