// Sums of circulants, as the polynomials modulo x^z + 1 that they are.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace parifold {

// A byte for each shift: 1 if the sum has that circulant.
using CirculantSum = std::vector<std::uint8_t>;
using CirculantMatrix = std::vector<std::vector<CirculantSum>>;

// Adds to `to` the product of one circulant with a block's bits. Both have a byte for each bit.
void add_shifted(std::span<std::uint8_t> to, std::span<const std::uint8_t> bits, std::size_t shift);

// The same for a sum of many.
void add_product(std::span<std::uint8_t> to, const CirculantSum& sum,
                 std::span<const std::uint8_t> bits);

// The matrix must be square and invertible, and z must be a power of two.
CirculantMatrix inverse(CirculantMatrix matrix);

}  // namespace parifold
