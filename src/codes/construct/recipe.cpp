#include "codes/construct/recipe.hpp"

#include <algorithm>
#include <map>

namespace parifold {
namespace {

// Variables with two core edges have a type of their own, and no check has more than two of them.
// So they form only long chains, and no light codeword.
enum EdgeType : std::uint8_t { kChain, kCore, kPunctured, kExtension, kLeaf, kTypes };
static_assert(kExtension == EnsembleRecipe::kExtensionType);

// Shares out a whole number in proportion to weights. Rounding the running total keeps the sum
// right.
class Apportioner {
 public:
  Apportioner(std::uint64_t whole, std::uint64_t all_weights) : whole_(whole), all_(all_weights) {}

  std::uint32_t take(std::uint64_t weight) {
    const std::uint64_t before = given();
    taken_ += weight;
    return static_cast<std::uint32_t>(given() - before);
  }

 private:
  std::uint64_t given() const { return all_ == 0 ? 0 : (2 * whole_ * taken_ + all_) / (2 * all_); }

  std::uint64_t whole_;
  std::uint64_t all_;
  std::uint64_t taken_ = 0;
};

template <class Weight>
std::uint64_t total_of(const std::vector<VariableGroup>& groups, Weight weight_of_one) {
  std::uint64_t total = 0;
  for (const VariableGroup& group : groups)
    total += std::uint64_t{group.count} * weight_of_one(group);
  return total;
}

std::uint32_t extension_edges_of(const VariableGroup& group) { return group.extension_edges; }

}  // namespace

std::uint32_t EnsembleRecipe::core_variables() const {
  return static_cast<std::uint32_t>(total_of(variables, [](const VariableGroup&) { return 1U; }));
}

std::uint32_t EnsembleRecipe::punctured_variables() const {
  return static_cast<std::uint32_t>(
      total_of(variables, [](const VariableGroup& group) { return group.punctured ? 1U : 0U; }));
}

double EnsembleRecipe::rate() const {
  return (static_cast<double>(core_variables()) - core_checks) /
         (core_variables() - punctured_variables() + extension_checks);
}

// The checks share each type of edge as evenly as they can.
Ensemble EnsembleRecipe::ensemble() const {
  Ensemble ensemble;
  for (const VariableGroup& kind : variables) {
    std::vector<std::uint32_t> sockets(kTypes);
    sockets[kind.punctured ? kPunctured : kind.core_edges == 2 ? kChain : kCore] = kind.core_edges;
    sockets[kExtension] = kind.extension_edges;
    ensemble.variables.push_back({static_cast<double>(kind.count), sockets, kind.punctured});
  }
  ensemble.variables.push_back({static_cast<double>(extension_checks), {0, 0, 0, 0, 1}});

  const auto edges = [&](EdgeType type) {
    return static_cast<std::uint32_t>(total_sockets(ensemble.variables, type));
  };
  std::map<std::vector<std::uint32_t>, double> core;
  for (std::uint32_t check = 0; check < core_checks; ++check) {
    const std::uint32_t all =
        (edges(kChain) + edges(kCore) + edges(kPunctured) + check) / core_checks;
    const std::uint32_t chain = (edges(kChain) + check) / core_checks;
    // Rounding two types up in one check needs an edge of the third type to make room.
    const std::uint32_t punctured =
        edges(kCore) >= core_checks
            ? (edges(kPunctured) + check) / core_checks
            : (edges(kChain) + edges(kPunctured) + check) / core_checks - chain;
    ++core[{chain, all - chain - punctured, punctured}];
  }
  std::map<std::vector<std::uint32_t>, double> extension;
  for (std::uint32_t check = 0; check < extension_checks; ++check)
    ++extension[{0, 0, 0, (edges(kExtension) + check) / extension_checks, 1}];
  for (const auto& checks : {core, extension}) {
    for (const auto& [sockets, count] : checks) ensemble.checks.push_back({count, sockets});
  }
  return ensemble;
}

EnsembleRecipe EnsembleRecipe::with_core(std::uint32_t columns, std::uint32_t checks) const {
  const std::uint64_t old_chain =
      total_of(variables, [](const VariableGroup& group) { return group.is_in_chain() ? 1U : 0U; });
  // At rates far below the recipe's, a whole chain would leave too few other variables.
  const std::uint32_t chain =
      std::min(Apportioner(checks, core_checks).take(old_chain), columns * 3 / 5);
  Apportioner in_chain(chain, old_chain);
  Apportioner others(columns - chain, core_variables() - old_chain);
  EnsembleRecipe resized{checks, extension_checks, {}};
  for (VariableGroup group : variables) {
    group.count = (group.is_in_chain() ? in_chain : others).take(group.count);
    // A column that is in nearly all rows leaves their edges no choice.
    group.core_edges = std::min(group.core_edges, std::max(checks * 3 / 4, 3U));
    if (group.count != 0) resized.variables.push_back(group);
  }
  return resized;
}

EnsembleRecipe EnsembleRecipe::with_extension(std::uint32_t checks,
                                              const EnsembleRecipe& model) const {
  const std::uint32_t edges = Apportioner(checks, model.extension_checks)
                                  .take(total_of(model.variables, extension_edges_of));
  Apportioner shares(edges, total_of(variables, extension_edges_of));
  EnsembleRecipe resized{core_checks, checks, {}};
  for (const VariableGroup& group : variables) {
    const std::uint32_t own = std::min(
        shares.take(std::uint64_t{group.count} * group.extension_edges), group.count * checks);
    const std::uint32_t with_one_more = own % group.count;
    for (const std::uint32_t more : {1U, 0U}) {
      const std::uint32_t count = more != 0 ? with_one_more : group.count - with_one_more;
      if (count != 0)
        resized.variables.push_back(
            {count, group.core_edges, own / group.count + more, group.punctured});
    }
  }
  return resized;
}

}  // namespace parifold
