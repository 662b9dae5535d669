// The order in which a layered decoder takes the rows.
//
// A punctured variable starts with no value, and is first told one by a check in which it is the
// only such variable. The fewer edges that check has, the surer its message. So rows go by rising
// degree, and those with several punctured variables wait. Without any, rows keep their order.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "codes/graph/quasi_cyclic.hpp"

namespace parifold {

using RowOrder = std::vector<std::uint32_t>;

// `punctured` lists variables.
RowOrder order_rows(const SparseMatrix& matrix, std::span<const std::uint32_t> punctured);

// Of the block rows. Among equals, those that share no column are put side by side, as a GPU can
// then update them at once.
RowOrder order_rows(const QuasiCyclic& matrix, std::span<const std::uint32_t> punctured);

}  // namespace parifold
