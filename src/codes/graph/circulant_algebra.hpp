// Sums of circulants, as the polynomials modulo x^z + 1 that they are.
#pragma once

#include <cstdint>
#include <vector>

namespace parifold {

// A byte for each shift: 1 if the sum has that circulant.
using CirculantSum = std::vector<std::uint8_t>;
using CirculantMatrix = std::vector<std::vector<CirculantSum>>;

// The matrix must be square and invertible, and z must be a power of two.
CirculantMatrix inverse(CirculantMatrix matrix);

}  // namespace parifold
