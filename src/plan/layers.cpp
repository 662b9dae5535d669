#include "plan/layers.hpp"

#include <bit>
#include <numeric>

namespace parifold {

std::vector<std::vector<std::uint32_t>> split_into_layers(const SparseMatrix& matrix) {
  std::vector<std::vector<std::uint32_t>> layers;
  std::vector<std::uint32_t> waiting(matrix.rows());
  std::iota(waiting.begin(), waiting.end(), 0);

  // Each round fills 64 layers: as many as a column's mask can mark as taken.
  std::vector<std::uint64_t> taken_by_column;
  while (!waiting.empty()) {
    const std::size_t first_layer = layers.size();
    taken_by_column.assign(matrix.columns(), 0);
    std::erase_if(waiting, [&](std::uint32_t row) {
      std::uint64_t taken = 0;
      for (const auto column : matrix.row(row)) taken |= taken_by_column[column];
      const auto layer = static_cast<std::size_t>(std::countr_one(taken));
      if (layer == 64) return false;
      for (const auto column : matrix.row(row))
        taken_by_column[column] |= std::uint64_t{1} << layer;
      if (first_layer + layer == layers.size()) layers.emplace_back();
      layers[first_layer + layer].push_back(row);
      return true;
    });
  }
  return layers;
}

}  // namespace parifold
