// The few numbers from which a built-in ensemble follows.
#pragma once

#include <cstdint>
#include <vector>

#include "codes/construct/ensemble.hpp"

namespace parifold {

struct VariableGroup {
  std::uint32_t count;
  std::uint32_t core_edges;
  std::uint32_t extension_edges = 0;
  bool punctured = false;

  bool is_in_chain() const { return core_edges == 2 && !punctured; }
};

// A code has core checks and perhaps an extension: checks that each end in a variable of degree 1.
struct EnsembleRecipe {
  // In `ensemble`, the type of the edges between the core variables and the extension.
  static constexpr std::size_t kExtensionType = 3;

  std::uint32_t core_checks;
  std::uint32_t extension_checks;
  // Those of the core.
  std::vector<VariableGroup> variables;

  std::uint32_t core_variables() const;
  std::uint32_t punctured_variables() const;
  double rate() const;
  Ensemble ensemble() const;

  // These stretch the recipe to another size or a nearby rate. They use only integers, so that all
  // machines agree. The new extension's checks have the mean degree that `model` has.
  EnsembleRecipe with_core(std::uint32_t columns, std::uint32_t checks) const;
  EnsembleRecipe with_extension(std::uint32_t checks, const EnsembleRecipe& model) const;
};

}  // namespace parifold
