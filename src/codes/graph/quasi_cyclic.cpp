#include "codes/graph/quasi_cyclic.hpp"

#include <algorithm>
#include <numeric>

#include "codes/graph/packed_blocks.hpp"
#include "core/bits.hpp"

namespace parifold {
namespace {

// Smaller blocks fill no vector, and tiny matrices have them by chance.
constexpr std::size_t kLeastFoundSize = 7;

std::optional<QuasiCyclic> with_blocks_of(const SparseMatrix& matrix, std::uint32_t z) {
  QuasiCyclic form{.z = z, .columns = static_cast<std::uint32_t>(matrix.columns() / z)};
  std::vector<std::uint32_t> expected;
  for (std::size_t row = 0; row < matrix.rows() / z; ++row) {
    auto& circulants = form.rows.emplace_back();
    for (const std::uint32_t variable : matrix.row(row * z))
      circulants.push_back({variable / z, variable % z});
    for (std::size_t lift = 1; lift < z; ++lift) {
      form.list_variables(row, lift, expected);
      std::ranges::sort(expected);
      if (!std::ranges::equal(expected, matrix.row(row * z + lift))) return std::nullopt;
    }
  }
  return form;
}

}  // namespace

QuasiCyclic QuasiCyclic::of_addresses(std::span<const std::vector<int>> addresses, std::uint32_t n,
                                      std::uint32_t z) {
  QuasiCyclic matrix{.z = z, .columns = n / z, .staircase = true};
  const auto first_parity = static_cast<std::uint32_t>(addresses.size());
  const std::uint32_t q = matrix.columns - first_parity;
  matrix.rows.resize(q);
  for (std::uint32_t column = 0; column < first_parity; ++column) {
    for (const int address : addresses[column])
      matrix.rows[address % q].push_back({column, (z - address / q) % z});
  }
  for (std::uint32_t row = 0; row < q; ++row) {
    matrix.rows[row].push_back({first_parity + row, 0});
    matrix.rows[row].push_back(row == 0 ? Circulant{matrix.columns - 1, z - 1}
                                        : Circulant{first_parity + row - 1, 0});
  }
  return matrix;
}

std::size_t QuasiCyclic::circulants() const {
  std::size_t count = 0;
  for (const auto& row : rows) count += row.size();
  return count;
}

std::uint32_t QuasiCyclic::variable(std::size_t column, std::size_t lift) const {
  const std::size_t in_order = variables_in_order();
  return static_cast<std::uint32_t>(column * z < in_order
                                        ? column * z + lift
                                        : in_order + check(column + rows.size() - columns, lift));
}

std::uint32_t QuasiCyclic::index_of(std::size_t variable) const {
  const std::size_t in_order = variables_in_order();
  if (variable < in_order) return static_cast<std::uint32_t>(variable);
  const std::size_t parity = variable - in_order;
  return static_cast<std::uint32_t>(in_order + parity % rows.size() * z + parity / rows.size());
}

std::uint32_t QuasiCyclic::check(std::size_t row, std::size_t lift) const {
  return static_cast<std::uint32_t>(staircase ? lift * rows.size() + row : row * z + lift);
}

void QuasiCyclic::list_variables(std::size_t row, std::size_t lift,
                                 std::vector<std::uint32_t>& variables) const {
  variables.clear();
  for (const Circulant& circulant : rows[row]) {
    const std::size_t turned = lift + circulant.shift;
    variables.push_back(variable(circulant.column, turned < z ? turned : turned - z));
  }
  if (staircase && row == 0 && lift == 0) variables.pop_back();
}

SparseMatrix QuasiCyclic::expanded() const {
  SparseMatrix matrix(variables());
  std::vector<std::uint32_t> members;
  for (std::size_t check = 0; check < checks(); ++check) {
    const std::size_t row = staircase ? check % rows.size() : check / z;
    list_variables(row, staircase ? check / rows.size() : check % z, members);
    matrix.add_row(members);
  }
  return matrix;
}

void QuasiCyclic::multiply(const std::uint8_t* word, std::uint8_t* product) const {
  // Kept between calls, so that a stream of them allocates nothing.
  thread_local PackedBlocks blocks;
  blocks.start(z, columns + 1);
  for (std::size_t column = 0; column < columns; ++column) blocks.set(column, word, column * z);
  product[(checks() - 1) / 8] = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const Circulant& circulant : rows[row]) blocks.add(circulant.column, circulant.shift);
    blocks.solve_for(columns);
    blocks.copy(columns, product, row * z);
  }
}

std::optional<QuasiCyclic> find_quasi_cyclic(const SparseMatrix& matrix) {
  const std::size_t common = std::gcd(matrix.rows(), matrix.columns());
  for (std::size_t parts = 1; parts * kLeastFoundSize <= common; ++parts) {
    if (common % parts != 0) continue;
    if (auto form = with_blocks_of(matrix, static_cast<std::uint32_t>(common / parts))) return form;
  }
  return std::nullopt;
}

}  // namespace parifold
