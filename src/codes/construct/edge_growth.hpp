#pragma once

#include "codes/construct/ensemble.hpp"
#include "codes/graph/quasi_cyclic.hpp"

namespace parifold {

struct GrownMatrix {
  QuasiCyclic matrix;
  // The last variables.
  std::vector<std::uint32_t> punctured;
  std::size_t circulants_in_cycles_of_4 = 0;
};

// With `quick`, a column of many edges avoids only cycles of 4. It suits large circulants.
enum class GrowthEffort : std::uint8_t { thorough, quick };

// Progressive edge growth, on circulants: each is the one of several that closes no short cycle.
// Throws if there are too few block rows for a column's edges.
GrownMatrix grow_matrix(const BaseEnsemble& base, std::uint64_t seed,
                        GrowthEffort effort = GrowthEffort::thorough);

}  // namespace parifold
