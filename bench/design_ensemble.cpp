// Designs an ensemble for a `long:` code by density evolution, and prints its row for
// src/codes/construct/long_ensembles.cpp.
//
// Usage: design_ensemble awgn|bsc RATE [TRIES [SEED]]
//
// It starts from the built-in ensemble of the nearest rate, and keeps each random change that
// lowers the work, which is the edges times the iterations. The noise rises whenever the iterations
// fall below a target. So the result is close to capacity at a speed that is of use.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "codes/construct/density_evolution.hpp"
#include "codes/construct/long_ensembles.hpp"

namespace parifold {
namespace {

constexpr std::size_t kSearchLevels = 24;
constexpr double kTargetIterations = 170;
// A frame of a key has about 50 block rows, and no column can be in more than all of them.
constexpr std::uint32_t kMostCoreEdges = 36;

double edges_for_a_sent_bit(const EnsembleRecipe& recipe) {
  double edges = recipe.extension_checks;
  for (const VariableGroup& group : recipe.variables)
    edges += group.count * (group.core_edges + group.extension_edges);
  return edges / (recipe.core_variables() - recipe.punctured_variables() + recipe.extension_checks);
}

// The construction does not join the extension's edges at random. It lines them up by their
// variables' degrees, cuts that line into equal parts for a check's edges, and takes one from each.
// So each stretch between two cuts becomes a type of edge.
Ensemble as_dealt(const EnsembleRecipe& recipe) {
  constexpr std::size_t kType = EnsembleRecipe::kExtensionType;
  Ensemble plain = recipe.ensemble();
  if (recipe.extension_checks == 0) return plain;
  std::ranges::stable_sort(plain.variables, {}, [](const NodeKind& kind) {
    return std::pair(kind.sockets_of(kType), kind.degree());
  });
  std::set<double> cuts = {2};
  for (const NodeKind& check : plain.checks) {
    for (std::uint32_t part = 1; part < check.sockets_of(kType); ++part)
      cuts.insert(1.0 * part / check.sockets_of(kType));
  }
  const std::size_t first_type = plain.edge_types();
  const double edges = total_sockets(plain.variables, kType);
  Ensemble dealt;
  std::vector<double> ends = {0};
  for (const NodeKind& kind : plain.variables) {
    const std::uint32_t degree = kind.sockets_of(kType);
    if (degree == 0) dealt.variables.push_back(kind);
    for (const double end = ends.back() + kind.share * degree / edges; ends.back() < end;) {
      const double start = ends.back();
      ends.push_back(std::min(end, *cuts.upper_bound(start)));
      NodeKind& part = dealt.variables.emplace_back(kind);
      part.share = (ends.back() - start) * edges / degree;
      part.sockets.resize(first_type + ends.size() - 1);
      std::swap(part.sockets[kType], part.sockets.back());
    }
  }
  for (const NodeKind& check : plain.checks) {
    const std::uint32_t degree = check.sockets_of(kType);
    std::vector<NodeKind> kinds = {check};
    kinds[0].sockets.resize(first_type + ends.size() - 1);
    kinds[0].sockets[kType] = 0;
    for (std::uint32_t part = 0; part < degree; ++part) {
      for (const NodeKind& kind : std::exchange(kinds, {})) {
        for (std::size_t i = 0; i + 1 < ends.size(); ++i) {
          const double overlap = std::min<double>(ends[i + 1] * degree, part + 1) -
                                 std::max<double>(ends[i] * degree, part);
          if (overlap < 1e-9) continue;
          kinds.push_back({kind.share * overlap, kind.sockets});
          ++kinds.back().sockets[first_type + i];
        }
      }
    }
    dealt.checks.insert(dealt.checks.end(), kinds.begin(), kinds.end());
  }
  return dealt;
}

// A chain with more variables than checks has short cycles, and so light codewords.
std::uint32_t excess_of_degree_2(const EnsembleRecipe& recipe) {
  std::uint32_t count = 0;
  for (const VariableGroup& group : recipe.variables)
    count += group.core_edges == 2 ? group.count : 0;
  return count - std::min(count, recipe.core_checks);
}

// Stretching may have taken the first recipe past a limit. A change must not take it further.
bool may_follow(const EnsembleRecipe& recipe, const EnsembleRecipe& before) {
  constexpr std::size_t kMostGroups = 6;
  const auto fits = [&](const VariableGroup& group) {
    return group.core_edges >= 2 &&
           group.core_edges <= std::min(kMostCoreEdges, recipe.core_checks);
  };
  return std::ranges::all_of(recipe.variables, fits) &&
         excess_of_degree_2(recipe) <= excess_of_degree_2(before) &&
         recipe.variables.size() <= std::max(kMostGroups, before.variables.size()) &&
         std::abs(recipe.rate() - before.rate()) < 1e-9;
}

// A recipe of this rate, whose counts are large enough for small changes.
EnsembleRecipe first_recipe(const std::string& channel, double rate) {
  std::uint32_t sent = 200;
  while (sent * (channel == "bsc" ? 1 - rate : rate) < 39.5 ||
         std::abs(sent * rate - std::round(sent * rate)) > 1e-6)
    sent += 10;
  return recipe_for(channel, static_cast<std::uint32_t>(std::lround(sent * rate)), sent);
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  // The rate stays the same.
  EnsembleRecipe changed(EnsembleRecipe recipe) {
    const std::uint32_t sent_core = recipe.core_variables() - recipe.punctured_variables();
    const std::uint32_t sent = sent_core + recipe.extension_checks;
    for (std::uint32_t changes = 1 + below(3); changes != 0; --changes) change(recipe);
    if (recipe.extension_checks != 0)
      recipe.extension_checks =
          std::max(sent + recipe.punctured_variables(), recipe.core_variables() + 1) -
          recipe.core_variables();
    merge_groups(recipe.variables);
    return recipe;
  }

 private:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }

  std::uint32_t nudged(std::uint32_t number) {
    const std::uint32_t step = 1 + below(1 + number / 6);
    return below(2) == 0 ? number + step : number - std::min(number, step);
  }

  void change(EnsembleRecipe& recipe) {
    auto& groups = recipe.variables;
    const std::size_t which = below(groups.size());
    const std::uint32_t some = std::min(groups[which].count, 1 + below(3));
    const bool extends = recipe.extension_checks != 0;
    VariableGroup part = groups[which];
    switch (below(extends ? 7 : 2)) {
      case 0: part = groups[below(groups.size())]; break;
      case 1: part.core_edges = nudged(part.core_edges); break;
      case 2: part.punctured = !part.punctured; break;
      case 3:
        // The core gains or loses variables, and as many checks.
        if (below(2) == 0) {
          recipe.core_checks += some;
          groups[which].count += some;
        } else if (some < recipe.core_checks) {
          recipe.core_checks -= some;
          groups[which].count -= some;
        }
        return;
      default: part.extension_edges = nudged(part.extension_edges);
    }
    part.count = below(2) == 0 ? some : groups[which].count;
    groups[which].count -= part.count;
    groups.push_back(part);
  }

  static void merge_groups(std::vector<VariableGroup>& groups) {
    const auto kind_of = [](const VariableGroup& group) {
      return std::tuple(!group.punctured, group.core_edges, group.extension_edges);
    };
    std::ranges::sort(groups, std::greater(), kind_of);
    for (std::size_t i = 1; i < groups.size(); ++i) {
      if (kind_of(groups[i - 1]) == kind_of(groups[i]))
        groups[i].count += std::exchange(groups[i - 1].count, 0);
    }
    std::erase_if(groups, [](const VariableGroup& group) { return group.count == 0; });
  }

  std::mt19937 random_;
};

void design(const std::string& name, double rate, int tries, unsigned seed) {
  const EvolvedChannel channel = name == "bsc" ? EvolvedChannel::bsc : EvolvedChannel::awgn;
  // The gap is the share by which the leak, or the capacity, is above the least possible.
  const auto evolution_at = [&](double gap) {
    const double capacity = name == "bsc" ? 1 - (1 - rate) / (1 + gap) : rate * (1 + gap);
    return DensityEvolution(channel, noise_at_capacity(channel, capacity), kSearchLevels);
  };
  EnsembleRecipe best = first_recipe(name, rate);
  double gap = 0.4;
  double iterations = evolution_at(gap).iterations_for(as_dealt(best), 10 * kTargetIterations);
  DensityEvolution evolution = evolution_at(gap);
  const auto narrow_the_gap = [&] {
    for (double step = 0.2; step > 0.01 && iterations < 0.92 * kTargetIterations;) {
      const DensityEvolution harder = evolution_at(gap * (1 - step));
      const double needed = harder.iterations_for(as_dealt(best), 1.05 * kTargetIterations);
      if (needed == HUGE_VAL) {
        step /= 2;
        continue;
      }
      gap *= 1 - step;
      evolution = harder;
      iterations = needed;
    }
  };
  Mutator mutator(seed);
  for (narrow_the_gap(); tries > 0;) {
    const EnsembleRecipe other = mutator.changed(best);
    if (!may_follow(other, best)) continue;
    --tries;
    const double most = iterations * edges_for_a_sent_bit(best) / edges_for_a_sent_bit(other);
    const double needed =
        evolution.iterations_for(as_dealt(other), std::min(most + 1, 2 * kTargetIterations));
    if (needed >= most) continue;
    best = other;
    iterations = needed;
    narrow_the_gap();
  }

  std::string groups;
  for (const VariableGroup& group : best.variables) {
    groups += fmt::format("{}{{{}, {}", groups.empty() ? "" : ", ", group.count, group.core_edges);
    if (best.extension_checks != 0) groups += fmt::format(", {}", group.extension_edges);
    groups += group.punctured ? ", true}" : "}";
  }
  fmt::print("// {:.0f} iterations at a gap of {:.4f}, with {:.2f} edges for each bit\n",
             iterations, gap, edges_for_a_sent_bit(best));
  fmt::print("// {}\n{{{}, {}, {{{}}}}},\n", rate, best.core_checks, best.extension_checks, groups);
}

}  // namespace
}  // namespace parifold

int main(int count, char** arguments) {
  if (count < 3 || count > 5) {
    fmt::print(stderr, "Usage: design_ensemble awgn|bsc RATE [TRIES [SEED]]\n");
    return 2;
  }
  parifold::design(arguments[1], std::stod(arguments[2]),
                   count > 3 ? std::stoi(arguments[3]) : 3000,
                   count > 4 ? static_cast<unsigned>(std::stoul(arguments[4])) : 1);
}
