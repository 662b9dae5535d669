// A chain is a few checks of one degree, each joined to the next by a variable of degree 2. No
// other check sees those shared variables, so a kernel can solve the whole chain exactly, forward
// and back. That takes fewer iterations than check by check, and a shared variable needs no more
// memory traffic than a leaf.
#pragma once

#include <cstdint>

#include "plan/ldpc/ldpc_types.hpp"

namespace parifold {

constexpr std::uint32_t kLeastChainedDegree = 3;
constexpr std::uint32_t kMostChainedDegree = 8;

constexpr std::uint32_t kLongestChain = 5;

// A chain has as many checks as fit in a thread's registers.
PARIFOLD_PORTABLE constexpr std::uint32_t longest_chain_of(std::uint32_t degree) {
  return degree <= 5 ? kLongestChain : degree == 6 ? 3 : 2;
}

// Up to kGroupSize chains of one degree and length. Their checks are `length` consecutive groups,
// from `first` on. A check's last link is the variable that it shares with the next check, and the
// link before is the one shared with the previous check. At a chain's ends, these are plain links.
struct ChainGroup {
  NodeGroup first;
  std::uint32_t length;

  PARIFOLD_PORTABLE std::uint32_t edge(std::uint32_t check, std::uint32_t j,
                                       std::uint32_t member) const {
    return first.first_link + (check * first.degree + j) * first.count + member;
  }
};

}  // namespace parifold
