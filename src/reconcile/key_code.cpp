#include "reconcile/key_code.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <tuple>

#include "backends/keys/key_frame.h"
#include "codes/code_access.hpp"
#include "codes/construct/edge_growth.hpp"
#include "codes/construct/long_ensembles.hpp"
#include "codes/ldpc_code.hpp"
#include "core/errors.hpp"

namespace parifold::reconcile {
namespace {

QuasiCyclic grown_from(const EnsembleRecipe& recipe, std::uint32_t z) {
  return grow_matrix({recipe.ensemble(), z}, 1, GrowthEffort::quick).matrix;
}

std::vector<std::uint32_t> degrees_of_columns(const QuasiCyclic& matrix) {
  std::vector<std::uint32_t> degrees(matrix.columns);
  for (const auto& row : matrix.rows) {
    for (const Circulant& circulant : row) ++degrees[circulant.column];
  }
  return degrees;
}

// Sorts the columns by `key_of(column)`.
template <class KeyOf>
void sort_columns(QuasiCyclic& matrix, KeyOf key_of) {
  std::vector<std::uint32_t> order(matrix.columns);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, key_of);
  std::vector<std::uint32_t> places(matrix.columns);
  for (std::uint32_t place = 0; place < matrix.columns; ++place) places[order[place]] = place;
  for (auto& row : matrix.rows) {
    for (Circulant& circulant : row) circulant.column = places[circulant.column];
    std::ranges::sort(row);
  }
}

// Each row takes columns at even distances, so that it measures the whole of its piece.
std::vector<std::vector<Circulant>> rows_of_probes(const KeyShape& shape) {
  std::vector<std::vector<Circulant>> rows;
  for (std::uint32_t probe = 0; probe < shape.probes.count; ++probe) {
    const auto piece_rows = static_cast<std::uint32_t>(shape.probes.rows / shape.pieces.size());
    const std::uint32_t degree = shape.probes.degree_of(probe);
    std::uint32_t first = 0;
    for (const std::uint32_t columns : shape.pieces) {
      for (std::uint32_t row = 0; row < piece_rows; ++row) {
        auto& circulants = rows.emplace_back();
        for (std::uint32_t edge = 0; edge < degree; ++edge) {
          const std::uint32_t column = (edge * piece_rows + row) * columns / (degree * piece_rows);
          circulants.push_back(
              {first + column, (column * column * 37 + edge * (1 + 2 * probe) + row) % shape.z});
        }
      }
      first += columns;
    }
  }
  return rows;
}

// More variables of degree 2 let decoding get further, and leave it stuck on a few bits more often.
// Revealing mends that cheaply.
EnsembleRecipe loosened(EnsembleRecipe recipe) {
  const auto of_degree = [&](std::uint32_t degree) {
    return std::ranges::find(recipe.variables, degree, &VariableGroup::core_edges);
  };
  const auto threes = of_degree(3);
  const auto twos = of_degree(2);
  if (threes == recipe.variables.end() || twos == recipe.variables.end()) return recipe;
  const std::uint32_t moved = threes->count / 4;
  threes->count -= moved;
  twos->count += moved;
  return recipe;
}

QuasiCyclic matrix_for_bits(const KeyShape& shape) {
  QuasiCyclic matrix{.z = shape.z, .columns = shape.columns};
  if (shape.syndrome_rows != 0) {
    const EnsembleRecipe recipe =
        recipe_for("bsc", shape.columns - shape.syndrome_rows, shape.columns);
    matrix = grown_from(shape.probes.count != 0 ? loosened(recipe) : recipe, shape.z);
    // The golden ratio spreads each degree over the key, so that a burst meets all of them.
    sort_columns(matrix, [](std::uint32_t column) { return column * 0x9E3779B9U; });
  }
  const auto probes = rows_of_probes(shape);
  matrix.rows.insert(matrix.rows.begin(), probes.begin(), probes.end());
  return matrix;
}

QuasiCyclic matrix_for_samples(const KeyShape& shape, KeyCode& code) {
  const EnsembleRecipe core = recipe_for("awgn", shape.secret_columns, shape.sent_columns);
  code.punctured_columns = core.punctured_variables();
  code.leaf_rows = core.extension_checks;
  const std::uint32_t sent_core = shape.sent_columns - code.leaf_rows;

  QuasiCyclic matrix = grown_from(core, shape.z);
  // It has the sent columns, then the leaves, and then the punctured columns. Revealing starts at
  // the first column, and does most good for punctured ones of a high degree.
  const std::vector<std::uint32_t> degrees = degrees_of_columns(matrix);
  sort_columns(matrix, [&](std::uint32_t column) {
    const bool is_leaf = column >= sent_core && column < shape.sent_columns;
    return std::tuple(is_leaf, column < sent_core, ~degrees[column]);
  });
  // Each row that has a leaf takes the place of that leaf.
  std::ranges::stable_sort(matrix.rows, {}, [&](const std::vector<Circulant>& row) {
    return row.back().column >= core.core_variables() ? row.back().column : matrix.columns;
  });
  return matrix;
}

KeyCode built_code(const KeyShape& shape) {
  KeyCode code{.z = shape.z};
  const QuasiCyclic matrix =
      shape.sent_columns != 0 ? matrix_for_samples(shape, code) : matrix_for_bits(shape);
  code.columns = matrix.columns - code.leaf_rows;
  for (const auto& row : matrix.rows) {
    for (const Circulant& circulant : row) {
      if (circulant.column < code.columns)
        code.edges.push_back(circulant.column * KEY_EDGE_COLUMN + circulant.shift);
    }
    code.rows.push_back(static_cast<std::uint32_t>(code.edges.size()));
  }
  std::vector<std::uint32_t> punctured(std::size_t{code.punctured_columns} * code.z);
  std::iota(punctured.begin(), punctured.end(), 0);
  const Code whole = CodeAccess::wrap(std::make_shared<LdpcCode>("key", matrix, punctured));
  code.fingerprint = std::stoull(whole.fingerprint(), nullptr, 16);
  return code;
}

class BuiltCodes {
 public:
  std::shared_ptr<const KeyCode> code_of(const KeyShape& shape) {
    constexpr std::size_t kMostKept = 1024;
    std::unique_lock lock(mutex_);
    if (const auto known = codes_.find(shape); known != codes_.end()) return known->second;
    lock.unlock();
    auto code = std::make_shared<const KeyCode>(built_code(shape));
    lock.lock();
    if (codes_.size() == kMostKept) codes_.clear();
    return codes_[shape] = std::move(code);
  }

 private:
  std::mutex mutex_;
  std::map<KeyShape, std::shared_ptr<const KeyCode>> codes_;
};

}  // namespace

KeyCodes codes_of(std::span<const KeyShape> shapes, ThreadPool& threads) {
  static BuiltCodes built;
  std::vector<KeyShape> distinct(shapes.begin(), shapes.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  KeyCodes of_distinct(distinct.size());
  threads.share_out(distinct.size(),
                    [&](std::size_t i) { of_distinct[i] = built.code_of(distinct[i]); });
  KeyCodes codes;
  for (const KeyShape& shape : shapes)
    codes.push_back(of_distinct[std::ranges::lower_bound(distinct, shape) - distinct.begin()]);
  return codes;
}

}  // namespace parifold::reconcile
