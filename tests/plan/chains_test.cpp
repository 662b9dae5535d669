#include "plan/ldpc/chains.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"
#include "support/frames.hpp"

namespace parifold::test {
namespace {

LdpcPlan plan_of(const Code& code, const DecoderOptions& options = {}) {
  return make_ldpc_plan(dynamic_cast<const LdpcCode&>(model_of(code)), options);
}

ChainedPlan chained_plan_of(const Code& code) {
  return with_paths(plan_of(code)).value_or(ChainedPlan{});
}

void expect_every_check_once(const LdpcPlan& plan) {
  std::vector<int> seen(plan.m);
  for (const NodeGroup& group : plan.checks.groups) {
    for (std::uint32_t member = 0; member < group.count; ++member) {
      const std::uint32_t row = plan.checks.nodes[group.first_node + member];
      std::vector<std::uint32_t> links(group.degree);
      for (std::uint32_t j = 0; j < group.degree; ++j)
        links[j] = plan.checks.links[group.first_link + j * group.count + member];
      ASSERT_TRUE(std::ranges::is_permutation(links, plan.matrix->row(row)));
      ++seen[row];
    }
  }
  EXPECT_EQ(std::ranges::count(seen, 1), plan.m);
}

// Marks the chain's variables as taken. Only a shared variable may come twice.
void expect_a_chain(const LdpcPlan& plan, const SparseMatrix& columns, const ChainGroup& group,
                    std::uint32_t member, std::vector<bool>& taken) {
  const std::uint32_t degree = group.first.degree;
  ASSERT_LE(group.length, longest_chain_of(degree));
  for (std::uint32_t check = 0; check < group.length; ++check) {
    for (std::uint32_t j = 0; j < degree; ++j) {
      const std::uint32_t variable = plan.checks.links[edge_in_chain(group, check, j, member)];
      if (check > 0 && j == degree - 2) {
        ASSERT_EQ(variable, plan.checks.links[edge_in_chain(group, check - 1, degree - 1, member)]);
        ASSERT_EQ(columns.row(variable).size(), 2);
      } else {
        ASSERT_FALSE(taken[variable]);
        taken[variable] = true;
      }
    }
  }
}

TEST(Chains, CoverEveryCheckOnceAndShareNoVariableWithinALayer) {
  for (const Code& code : {Code::parse("long:rate=1/2,n=140000"),
                           Code(random_matrix(140'000, 80'000, {2, 2, 3, 1, 7}, 1))}) {
    const auto [plan, chains] = chained_plan_of(code);
    ASSERT_FALSE(chains.layers.empty());
    expect_every_check_once(plan);
    const SparseMatrix columns = plan.matrix->transposed();
    std::size_t checks = 0;
    for (const Layer& layer : chains.layers) {
      std::vector<bool> taken(plan.n);
      for (const ChainGroup& group :
           std::span(chains.groups).subspan(layer.first_group, layer.groups)) {
        checks += std::size_t{group.length} * group.first.count;
        for (std::uint32_t member = 0; member < group.first.count; ++member)
          ASSERT_NO_FATAL_FAILURE(expect_a_chain(plan, columns, group, member, taken));
      }
    }
    for (const Layer& layer : plan.layers) {
      for (std::uint32_t i = 0; i < layer.groups; ++i)
        checks += plan.checks.groups[layer.first_group + i].count;
    }
    EXPECT_EQ(checks, plan.m);
  }
}

TEST(Chains, MakeStarsOfTheChecksOfALowRateCodeThatHaveLeaves) {
  const Code code = Code::parse("long:rate=0.1,n=140000");
  const auto [plan, chains] = with_stars(plan_of(code)).value_or(ChainedPlan{});
  ASSERT_TRUE(chains.are_stars);
  expect_every_check_once(plan);
  const std::vector<bool> is_leaf = find_leaves(*plan.matrix);
  for (const Layer& layer : chains.layers) {
    std::vector<bool> taken(plan.n);
    for (const ChainGroup& group :
         std::span(chains.groups).subspan(layer.first_group, layer.groups)) {
      const std::uint32_t degree = group.first.degree;
      for (std::uint32_t edge = 0; edge < group.length * degree * group.first.count; ++edge) {
        const std::uint32_t member = edge % group.first.count;
        const std::uint32_t j = edge / group.first.count;
        const auto link = [&](std::uint32_t i) {
          return plan.checks.links[edge_in_chain(group, 0, i, member)];
        };
        ASSERT_EQ(taken[link(j)], j >= degree && j % degree == degree - 2);
        ASSERT_TRUE(j % degree != degree - 2 || link(j) == link(degree - 2));
        ASSERT_TRUE(j % degree != degree - 1 || is_leaf[link(j)]);
        taken[link(j)] = true;
      }
    }
  }
  EXPECT_FALSE(with_stars(plan_of(Code::parse("long:rate=0.9,n=140000"))));
}

TEST(Chains, StopShortOfClosingACycle) {
  const Code ring(
      ParityChecks{.variables = 140'000, .rows = {{0, 1, 4}, {1, 2, 5}, {2, 3, 6}, {0, 3, 7}}});
  const auto [plan, chains] = chained_plan_of(ring);
  ASSERT_EQ(chains.groups.size(), 1);
  EXPECT_EQ(chains.groups[0].length, 3);
  EXPECT_EQ(plan.layers.size(), 1);
}

TEST(Chains, AreOnlyForLayeredSumProductOnALongCode) {
  const Code code(paths_of_checks(140'000, {5}, 4));
  const Code brief(paths_of_checks(1000, {5}, 4));
  EXPECT_TRUE(with_paths(plan_of(code)));
  EXPECT_FALSE(with_paths(plan_of(brief)));
  EXPECT_FALSE(with_paths(plan_of(code, {.algorithm = Algorithm::min_sum})));
  EXPECT_FALSE(with_paths(plan_of(code, {.schedule = Schedule::flooding})));
}

}  // namespace
}  // namespace parifold::test
