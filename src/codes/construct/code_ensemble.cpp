#include "codes/construct/code_ensemble.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace parifold {
namespace {

// Density evolution takes too long with more.
constexpr std::size_t kMostEdgeTypes = 1000;

// Gathers nodes into kinds.
class Kinds {
 public:
  // `types` has each of the node's edges' types.
  void add(std::vector<std::uint32_t> types, bool punctured) {
    std::ranges::sort(types);
    ++counts_[{std::move(types), punctured}];
  }

  std::vector<NodeKind> list() const {
    std::vector<NodeKind> kinds;
    for (const auto& [node, count] : counts_) {
      const auto& [types, punctured] = node;
      NodeKind kind{count, std::vector<std::uint32_t>(types.empty() ? 0 : types.back() + 1),
                    punctured};
      for (const std::uint32_t type : types) ++kind.sockets[type];
      kinds.push_back(std::move(kind));
    }
    return kinds;
  }

 private:
  std::map<std::pair<std::vector<std::uint32_t>, bool>, double> counts_;
};

void require_a_message(const Ensemble& ensemble) {
  if (const double rate = ensemble.rate(); !(rate > 0 && rate < 1))
    refuse("the design rate must be above 0 and below 1, not {:g}", rate);
}

}  // namespace

bool has_small_protograph(const LdpcCode& code) {
  const QuasiCyclic* const form = code.quasi_cyclic();
  return form != nullptr && form->circulants() <= kMostEdgeTypes;
}

Ensemble ensemble_of(const LdpcCode& code) {
  const SparseMatrix& matrix = code.matrix();
  const QuasiCyclic* const form = has_small_protograph(code) ? code.quasi_cyclic() : nullptr;
  std::vector<std::uint32_t> block_rows(matrix.rows());
  for (std::uint32_t row = 0; form != nullptr && row < form->rows.size(); ++row) {
    for (std::size_t lift = 0; lift < form->z; ++lift) block_rows[form->check(row, lift)] = row;
  }
  // A shortened variable is as good as absent.
  const auto is_shortened = [&](std::uint32_t variable) {
    return std::ranges::binary_search(code.shortened_positions(), variable);
  };

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> types;
  std::vector<std::vector<std::uint32_t>> of_variables(matrix.columns());
  Kinds checks;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    std::vector<std::uint32_t> own;
    for (const std::uint32_t variable : matrix.row(row)) {
      if (is_shortened(variable)) continue;
      const std::uint32_t column = form != nullptr ? form->index_of(variable) / form->z : 0;
      own.push_back(types.try_emplace({block_rows[row], column}, types.size()).first->second);
      of_variables[variable].push_back(own.back());
    }
    if (!own.empty()) checks.add(std::move(own), false);
  }

  const std::vector<std::uint32_t> punctured = code.punctured_positions();
  Kinds variables;
  std::size_t leaves = 0;
  for (std::uint32_t variable = 0; variable < matrix.columns(); ++variable) {
    leaves += of_variables[variable].size() == 1 ? 1 : 0;
    if (!is_shortened(variable))
      variables.add(std::move(of_variables[variable]),
                    std::ranges::binary_search(punctured, variable));
  }
  if (form == nullptr && (!punctured.empty() || 100 * leaves > matrix.columns()))
    refuse(
        "{}: with punctured variables or many of degree 1, degrees alone do not give a threshold; "
        "use the ensemble or protograph that the code was made from",
        code.name());
  const Ensemble ensemble{variables.list(), checks.list()};
  require_a_message(ensemble);
  return ensemble;
}

Ensemble protograph(std::span<const std::uint32_t> edges, std::size_t variables,
                    std::span<const std::uint32_t> punctured) {
  constexpr std::uint32_t kMostParallelEdges = 100;
  Ensemble ensemble{std::vector(variables, NodeKind{1}),
                    std::vector(edges.size() / variables, NodeKind{1})};
  std::size_t types = 0;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (in_range("a protograph's entry", edges[i], 0U, kMostParallelEdges) == 0) continue;
    if (++types > kMostEdgeTypes)
      refuse("a protograph has at most {} entries that are not 0", kMostEdgeTypes);
    for (NodeKind* kind : {&ensemble.variables[i % variables], &ensemble.checks[i / variables]}) {
      kind->sockets.resize(types);
      kind->sockets.back() = edges[i];
    }
  }
  for (const auto* kinds : {&ensemble.variables, &ensemble.checks}) {
    if (std::ranges::any_of(*kinds, [](const NodeKind& kind) { return kind.sockets.empty(); }))
      refuse("each row and column of a protograph needs an edge");
  }
  for (const std::size_t column : punctured) {
    in_range<std::size_t>("a punctured column", column, 0, variables - 1);
    if (std::exchange(ensemble.variables[column].punctured, true))
      refuse("punctured names column {} twice; it lists positions, and is not a mask", column);
  }
  require_a_message(ensemble);
  return ensemble;
}

BaseEnsemble checked_base_for(const Ensemble& ensemble, std::size_t n,
                              std::optional<std::uint32_t> z) {
  constexpr std::size_t kMostVariables = std::size_t{1} << 24;
  in_range<std::size_t>("n", n, 16, kMostVariables);
  if (z) in_range<std::size_t>("z", *z, 1, n / 2);
  BaseEnsemble base = base_for(ensemble, n, z);
  double edges = 0;
  for (const NodeKind& kind : base.blocks.variables) edges += kind.share * kind.degree() * base.z;
  if (edges > kMostEdges)
    refuse("the matrix would have {:.0f} edges, but the limit is {}; use a smaller n", edges,
           kMostEdges);
  return base;
}

}  // namespace parifold
