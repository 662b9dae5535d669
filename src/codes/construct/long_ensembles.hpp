#pragma once

#include <string_view>

#include "codes/construct/recipe.hpp"

namespace parifold {

struct LongEnsemble {
  std::string_view channel;
  std::string_view rate;
  EnsembleRecipe recipe;
};

// The ensembles of version 1, sorted by rate for each channel.
const std::vector<LongEnsemble>& long_ensembles();

// Version 2 has an ensemble for any rate, `secret` / `sent`, which are counts of block columns. It
// is the nearest designed one, stretched. `sent` must be at least 3 more than `secret`.
EnsembleRecipe recipe_for(std::string_view channel, std::uint32_t secret, std::uint32_t sent);

// Its names have rates in these parts.
constexpr std::uint32_t kPartsOfALongRate = 2000;
constexpr double kLeastLongRate = 0.005;
constexpr double kMostLongRate = 0.99;
constexpr std::uint32_t kShortestLongCode = 10'000;
constexpr std::uint32_t kLongestLongCode = 1 << 22;

}  // namespace parifold
