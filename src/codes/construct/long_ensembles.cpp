#include "codes/construct/long_ensembles.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace parifold {
namespace {

// The ensembles from which version 2 starts, each after its rate. bench/design_ensemble.cpp prints
// them. A change to these tables needs a new version of `long:` and of the key messages.
// clang-format off
const std::vector<EnsembleRecipe>& models_for_awgn() {
  static const std::vector<EnsembleRecipe> models = {
      // 0.02
      long_ensembles()[0].recipe,
      // 0.035
      {16, 1146, {{22, 3, 64}, {19, 3, 63}, {1, 3, 55}, {12, 2, 26}, {1, 2, 39, true},
          {3, 2, 32, true}}},
      // 0.05
      long_ensembles()[1].recipe,
      // 0.075
      {13, 515, {{3, 3, 40}, {3, 3, 38}, {3, 3, 36}, {20, 3, 30}, {13, 3, 24}, {3, 2, 15},
          {10, 2, 16, true}}},
      // 0.1
      {12, 358, {{17, 3, 22}, {17, 3, 21}, {8, 2, 11}, {6, 3, 29, true}, {4, 2, 10, true}}},
      // 0.14
      {13, 253, {{36, 3, 15}, {8, 2, 10}, {3, 2, 4}, {6, 3, 21, true}, {2, 2, 1, true}}},
      // 0.2
      {11, 193, {{5, 2, 8}, {2, 2, 7}, {2, 3, 14, true}, {4, 3, 13, true}, {16, 3, 11, true},
          {18, 3, 10, true}, {2, 2, 4, true}, {2, 2, 3, true}}},
      // 0.27
      {18, 189, {{11, 2, 3}, {7, 3, 11, true}, {26, 3, 8, true}, {21, 3, 7, true},
          {7, 2, 2, true}}},
      // 0.36
      {21, 153, {{27, 3, 5}, {20, 2, 1}, {5, 3, 13, true}, {37, 3, 6, true}, {3, 3, 5, true},
          {1, 2, 0, true}}},
      // 0.47
      {23, 142, {{35, 3, 3}, {10, 2, 1}, {13, 2, 0}, {7, 3, 10, true}, {10, 3, 7, true},
          {42, 3, 4, true}}},
      // 0.6
      {117, 32, {{62, 3, 0}, {106, 2, 0}, {1, 6, 6, true}, {8, 5, 5, true}, {49, 3, 1, true},
          {11, 2, 0, true}}},
  };
  return models;
}

const std::vector<EnsembleRecipe>& models_for_bsc() {
  static const std::vector<EnsembleRecipe> models = {
      // 0.5
      {100, 0, {{7, 36}, {2, 17}, {3, 12}, {25, 11}, {76, 3}, {87, 2}}},
      // 0.55
      {90, 0, {{7, 36}, {34, 11}, {1, 5}, {68, 3}, {90, 2}}},
      // 0.6
      {80, 0, {{10, 36}, {24, 11}, {11, 8}, {2, 6}, {73, 3}, {80, 2}}},
      // 0.65
      {70, 0, {{10, 36}, {10, 13}, {29, 9}, {81, 3}, {70, 2}}},
      // 0.7
      {60, 0, {{11, 36}, {1, 11}, {39, 10}, {89, 3}, {60, 2}}},
      // 0.75
      {50, 0, {{13, 36}, {26, 10}, {16, 9}, {95, 3}, {50, 2}}},
      // 0.8
      {40, 0, {{13, 36}, {24, 11}, {8, 10}, {13, 8}, {102, 3}, {40, 2}}},
      // 0.85
      {42, 0, {{20, 36}, {50, 10}, {18, 9}, {150, 3}, {42, 2}}},
      // 0.9
      {40, 0, {{34, 36}, {23, 13}, {5, 10}, {85, 8}, {213, 3}, {40, 2}}},
      // 0.93
      {42, 0, {{56, 36}, {43, 12}, {1, 10}, {137, 8}, {321, 3}, {42, 2}}},
      // 0.96
      {40, 0, {{97, 36}, {48, 14}, {19, 12}, {276, 8}, {520, 3}, {40, 2}}},
  };
  return models;
}
// clang-format on

}  // namespace

// docs/algorithms/long-codes.md says how they were found.
const std::vector<LongEnsemble>& long_ensembles() {
  static const std::vector<LongEnsemble> ensembles = {
      {"awgn", "0.02", {6, 386, {{8, 3, 98}, {6, 2, 31}}}},
      {"awgn", "0.05", {2, 93, {{5, 3, 44}, {2, 2, 18}}}},
      {"awgn", "0.1", {5, 175, {{20, 3, 22}, {5, 2, 16}}}},
      {"awgn", "1/2", {48, 25, {{27, 3}, {48, 2}, {23, 3, 3, true}}}},
      {"bsc", "0.5", {100, 0, {{20, 20}, {10, 10}, {88, 3}, {82, 2}}}},
      {"bsc", "0.55", {90, 0, {{20, 23}, {17, 8}, {83, 3}, {80, 2}}}},
      {"bsc", "0.6", {80, 0, {{15, 26}, {14, 12}, {12, 7}, {80, 3}, {79, 2}}}},
      {"bsc", "0.65", {70, 0, {{19, 24}, {24, 9}, {87, 3}, {70, 2}}}},
      {"bsc", "0.7", {60, 0, {{13, 30}, {27, 11}, {6, 8}, {95, 3}, {59, 2}}}},
      {"bsc", "0.75", {50, 0, {{18, 28}, {33, 9}, {99, 3}, {50, 2}}}},
      {"bsc", "0.8", {40, 0, {{15, 30}, {29, 11}, {12, 7}, {104, 3}, {40, 2}}}},
      {"bsc", "0.9", {20, 0, {{27, 21}, {39, 8}, {6, 6}, {108, 3}, {20, 2}}}},
  };
  return ensembles;
}

EnsembleRecipe recipe_for(std::string_view channel, std::uint32_t secret, std::uint32_t sent) {
  // The odds of a rate are in proportion to it when it is low, and to 1 / (1 - rate) when high.
  const double odds = static_cast<double>(secret) / (sent - secret);
  const auto distance = [&](const EnsembleRecipe& recipe) {
    const double ratio = recipe.rate() / (1 - recipe.rate()) / odds;
    return std::max(ratio, 1 / ratio);
  };
  // Above a rate of 0.65, the best ensembles for the two channels hardly differ.
  if (channel == "awgn" && 20 * secret <= 13 * sent) {
    const EnsembleRecipe model = std::ranges::min(models_for_awgn(), {}, distance);
    const std::uint32_t own = model.core_variables() - model.core_checks;
    const std::uint32_t checks = std::max((2 * secret * model.core_checks + own) / (2 * own), 3U);
    const EnsembleRecipe core = model.with_core(secret + checks, checks);
    const std::uint32_t sent_core = core.core_variables() - core.punctured_variables();
    if (sent > sent_core) return core.with_extension(sent - sent_core, model);
  }
  return std::ranges::min(models_for_bsc(), {}, distance).with_core(sent, sent - secret);
}

}  // namespace parifold
