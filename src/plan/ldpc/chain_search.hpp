// Finds the chains of chain_types.hpp in a matrix.
#pragma once

#include <array>
#include <vector>

#include "codes/graph/sparse_matrix.hpp"
#include "plan/ldpc/chain_types.hpp"

namespace parifold {

struct Chain {
  static constexpr std::uint32_t kNone = ~0U;

  struct Member {
    std::uint32_t row;
    // The variables that are to be its last two links, or kNone where any will do.
    std::array<std::uint32_t, 2> last_links;
  };

  std::array<Member, kLongestChain> checks;
  std::uint32_t length;
};

struct FoundChains {
  std::vector<Chain> chains;
  // A row for each chain.
  SparseMatrix variables;
  std::vector<std::uint32_t> lone_checks;
};

FoundChains find_paths(const SparseMatrix& matrix);
FoundChains find_stars(const SparseMatrix& matrix);

}  // namespace parifold
