#include "codes/construction/long_ensembles.hpp"

#include <map>

namespace parifold {
namespace {

// From how many of 200 variables have each degree. Those of degree 2 have an edge type of their
// own, and no check has more than two of them. So they form only long chains, and no light
// codeword.
Ensemble with_chains(std::uint32_t checks, const std::map<std::uint32_t, std::uint32_t>& degrees) {
  Ensemble ensemble;
  std::uint32_t other_edges = 0;
  for (auto kind = degrees.rbegin(); kind != degrees.rend(); ++kind) {
    const auto [degree, count] = *kind;
    ensemble.variables.push_back(
        {static_cast<double>(count), {degree == 2 ? degree : 0, degree == 2 ? 0 : degree}});
    other_edges += degree == 2 ? 0 : degree * count;
  }
  const std::uint32_t chain_edges = 2 * degrees.at(2);
  std::map<std::vector<std::uint32_t>, double> kinds;
  for (std::uint32_t check = 0; check < checks; ++check) {
    const std::uint32_t degree = (chain_edges + other_edges + check) / checks;
    const std::uint32_t in_chains = (chain_edges + check) / checks;
    ++kinds[{in_chains, degree - in_chains}];
  }
  for (const auto& [sockets, count] : kinds) ensemble.checks.push_back({count, sockets});
  return ensemble;
}

}  // namespace

// docs/long-codes.md says where they come from.
const std::vector<LongEnsemble>& long_ensembles() {
  static const std::vector<LongEnsemble> ensembles = {
      {"awgn",
       "0.02",
       {.variables = {{7, {3, 57}}, {9, {2, 57}}, {384, {0, 0, 1}}},
        .checks = {{4, {3}}, {1, {6}}, {3, {7}}, {240, {0, 2, 1}}, {144, {0, 3, 1}}}}},
      {"awgn",
       "0.05",
       {.variables = {{3, {3, 34}}, {4, {2, 34}}, {93, {0, 0, 1}}},
        .checks = {{1, {8}}, {1, {9}}, {41, {0, 2, 1}}, {52, {0, 3, 1}}}}},
      {"awgn",
       "0.1",
       {.variables = {{1, {3, 25}}, {4, {3, 20}}, {35, {0, 0, 1}}},
        .checks = {{1, {15}}, {35, {0, 3, 1}}}}},
      {"awgn",
       "1/2",
       {.variables = {{3, {0, 3}}, {5, {2}}, {2, {0, 0, 0, 0, 1}}, {2, {0, 0, 3, 3}, true}},
        .checks = {{4, {2, 2, 1}}, {1, {2, 1, 2}}, {2, {0, 0, 0, 3, 1}}}}},
      {"bsc", "0.5", with_chains(100, {{2, 82}, {3, 88}, {10, 10}, {20, 20}})},
      {"bsc", "0.55", with_chains(90, {{2, 80}, {3, 83}, {8, 17}, {23, 20}})},
      {"bsc", "0.6", with_chains(80, {{2, 79}, {3, 80}, {7, 12}, {12, 14}, {26, 15}})},
      {"bsc", "0.65", with_chains(70, {{2, 70}, {3, 87}, {9, 24}, {24, 19}})},
      {"bsc", "0.7", with_chains(60, {{2, 59}, {3, 95}, {8, 6}, {11, 27}, {30, 13}})},
      {"bsc", "0.75", with_chains(50, {{2, 50}, {3, 99}, {9, 33}, {28, 18}})},
      {"bsc", "0.8", with_chains(40, {{2, 40}, {3, 104}, {7, 12}, {11, 29}, {30, 15}})},
      {"bsc", "0.9", with_chains(20, {{2, 20}, {3, 108}, {6, 6}, {8, 39}, {21, 27}})},
  };
  return ensembles;
}

}  // namespace parifold
