#pragma once

#include <vector>

#include "codes/graph/row_order.hpp"
#include "support/frames.hpp"

namespace parifold::test {

struct ByteRules {
  unsigned iterations;
  // In 32768ths.
  int scale;
  int offset;
  // Adaptive min-sum's, in steps; 0 for plain min-sum.
  int reach;
};

// The CPU's 8-bit min-sum in plain integers: from the channel's values to the posteriors.
std::vector<int> byte_min_sum(const QuasiCyclic& matrix, const RowOrder& order,
                              const ByteRules& rules, std::vector<int> values,
                              const Bits& syndrome);

}  // namespace parifold::test
