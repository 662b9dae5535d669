#include "codes/graph/circulant_algebra.hpp"

#include <algorithm>
#include <functional>

#include "codes/graph/packed_blocks.hpp"

namespace parifold {
namespace {

// Shifts add, while a block's bits are read at lift + shift, so one factor is taken backward.
CirculantSum product(const CirculantSum& a, const CirculantSum& b) {
  const std::size_t z = a.size();
  CirculantSum result(z);
  pack_bits(result.data(), z, [&](std::size_t shift) { return b[shift] != 0; });
  PackedBlocks blocks;
  blocks.start(z, 1);
  blocks.set(0, result.data(), 0);
  for (std::size_t shift = 0; shift < z; ++shift) result[(z - shift) % z] = a[shift];
  blocks.add_product(0, result);
  blocks.solve_for(0);
  unpack_bits(blocks.bytes_of(0), z, result.data());
  return result;
}

void add(CirculantSum& to, const CirculantSum& term) {
  std::ranges::transform(to, term, to.begin(), std::bit_xor());
}

// With z a power of two, a^z is 1 if this holds, and otherwise 0.
bool is_invertible(const CirculantSum& a) { return std::ranges::count(a, 1) % 2 == 1; }

CirculantSum inverse_of(CirculantSum power) {
  CirculantSum result = power;
  for (std::size_t exponent = 2; exponent < power.size(); exponent *= 2) {
    power = product(power, power);
    result = product(result, power);
  }
  return result;
}

}  // namespace

CirculantMatrix inverse(CirculantMatrix matrix) {
  const std::size_t size = matrix.size();
  const std::size_t z = matrix[0][0].size();
  for (std::size_t row = 0; row < size; ++row) {
    matrix[row].resize(2 * size, CirculantSum(z));
    matrix[row][size + row][0] = 1;
  }
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    std::swap(matrix[pivot],
              *std::find_if(matrix.begin() + static_cast<std::ptrdiff_t>(pivot), matrix.end(),
                            [&](const auto& row) { return is_invertible(row[pivot]); }));
    const CirculantSum factor = inverse_of(matrix[pivot][pivot]);
    for (CirculantSum& entry : matrix[pivot]) entry = product(entry, factor);
    for (std::size_t row = 0; row < size; ++row) {
      const CirculantSum multiple = matrix[row][pivot];
      if (row == pivot || std::ranges::count(multiple, 1) == 0) continue;
      for (std::size_t column = pivot; column < 2 * size; ++column)
        add(matrix[row][column], product(matrix[pivot][column], multiple));
    }
  }
  for (auto& row : matrix) row.erase(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(size));
  return matrix;
}

}  // namespace parifold
