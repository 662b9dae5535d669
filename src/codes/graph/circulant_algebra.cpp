#include "codes/graph/circulant_algebra.hpp"

#include <algorithm>

#include "core/bits.hpp"

namespace parifold {
namespace {

void add_bytes(std::uint8_t* __restrict to, const std::uint8_t* __restrict from,
               std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] ^= from[i];
}

// Shifts add, while a block's bits are read at lift + shift, so one factor is taken backward.
CirculantSum product(const CirculantSum& a, const CirculantSum& b) {
  CirculantSum backward(a.size());
  for (std::size_t shift = 0; shift < a.size(); ++shift)
    backward[(a.size() - shift) % a.size()] = a[shift];
  CirculantSum result(a.size());
  add_product(result, backward, b);
  return result;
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

void add_shifted(std::span<std::uint8_t> to, std::span<const std::uint8_t> bits,
                 std::size_t shift) {
  add_bytes(to.data(), bits.data() + shift, bits.size() - shift);
  add_bytes(to.data() + bits.size() - shift, bits.data(), shift);
}

// On packed bits. Shifts that are equal modulo 8 read the same bytes, so each class is added up in
// whole bytes, and then moved into place.
void add_product(std::span<std::uint8_t> to, const CirculantSum& sum,
                 std::span<const std::uint8_t> bits) {
  const std::size_t z = bits.size();
  const std::size_t bytes = ceil_div(z, 8) + 1;
  thread_local std::vector<std::uint8_t> room;
  room.assign(4 * bytes, 0);
  std::uint8_t* const twice = room.data();
  std::uint8_t* const part = twice + 2 * bytes;
  std::uint8_t* const total = part + bytes;
  pack_bits(twice, 2 * z, [&](std::size_t i) { return bits[i < z ? i : i - z] != 0; });
  for (std::size_t offset = 0; offset < 8; ++offset) {
    std::fill_n(part, bytes, 0);
    for (std::size_t shift = offset; shift < z; shift += 8) {
      if (sum[shift] != 0) add_bytes(part, twice + shift / 8, bytes);
    }
    for (std::size_t i = 0; i + 1 < bytes; ++i)
      total[i] ^= static_cast<std::uint8_t>((part[i] << 8 | part[i + 1]) << offset >> 8);
  }
  for (std::size_t i = 0; i < z; ++i) to[i] ^= get_bit(total, i) ? 1 : 0;
}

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
        add_shifted(matrix[row][column], product(matrix[pivot][column], multiple), 0);
    }
  }
  for (auto& row : matrix) row.erase(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(size));
  return matrix;
}

}  // namespace parifold
