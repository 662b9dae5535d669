// The short cycles of a matrix's Tanner graph. A cycle's length is its number of edges.
#pragma once

#include <cstddef>
#include <map>

#include "codes/graph/quasi_cyclic.hpp"

namespace parifold {

struct ShortCycles {
  // The length of the shortest cycle, or 0 if there is none.
  std::size_t girth = 0;
  // The number of cycles of each length from the girth on: at most three lengths, all below twice
  // the girth. Those that would take more than some seconds to count are left out.
  std::map<std::size_t, std::size_t> counts;
};

// `form` is the matrix's own, or null. It only saves time.
ShortCycles find_short_cycles(const SparseMatrix& matrix, const QuasiCyclic* form);

}  // namespace parifold
