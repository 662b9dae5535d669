// A chain is a few checks of one degree that one thread updates, each joined to the next by a
// variable. There are two kinds.
//
// In a path, those shared variables have degree 2. No other check sees them, so a kernel can solve
// the whole path exactly, forward and back, which takes fewer iterations than check by check.
//
// In a star, all the checks share one hub, and each has a leaf. They are updated in turn, but the
// hub's posterior is loaded and stored only once.
#pragma once

#include <cstdint>

#include "plan/ldpc/ldpc_types.hpp"

namespace parifold {

constexpr std::uint32_t kLeastChainedDegree = 3;
constexpr std::uint32_t kMostChainedDegree = 8;

constexpr std::uint32_t kLongestChain = 5;

constexpr std::uint32_t kMostStarDegree = 4;
// Longer stars leave too few threads in a layer.
constexpr std::uint32_t kLongestStar = 4;

// A path has as many checks as fit in a thread's registers.
PARIFOLD_PORTABLE constexpr std::uint32_t longest_chain_of(std::uint32_t degree) {
  return degree <= 5 ? kLongestChain : degree == 6 ? 3 : 2;
}

using common::ChainGroup;

}  // namespace parifold
