// Decoding erasures: a check with one unknown variable gives that one its value.
#pragma once

#include <cstdint>
#include <span>

#include "codes/graph/sparse_matrix.hpp"

namespace parifold {

// Counts the `unknown` variables that peeling cannot recover when all others are known.
std::size_t count_unpeeled(const SparseMatrix& matrix, std::span<const std::uint32_t> unknown);

// The share of the `sent` variables, taken at random, from which nearly all others follow. On any
// channel, belief propagation starts to work at about that much information in a value.
double share_that_peels(const SparseMatrix& matrix, std::span<const std::uint32_t> sent,
                        std::span<const std::uint32_t> punctured);

}  // namespace parifold
