#include "info/code_analysis.hpp"

#include <fmt/format.h>

#include <cmath>

#include "codes/construct/code_ensemble.hpp"
#include "codes/construct/density_evolution.hpp"
#include "codes/graph/cycles.hpp"

namespace parifold::cli {

void Analysis::add_cycles(const LdpcCode& code) {
  const auto [girth, counts] = find_short_cycles(code.matrix(), code.quasi_cyclic());
  fields.push_back({"girth", std::uint64_t{girth}});
  fields.push_back({"cycles", counts});
  facts.emplace_back("girth", girth == 0 ? "none: there is no cycle" : fmt::format("{}", girth));
  for (const auto& [length, count] : counts)
    facts.emplace_back(fmt::format("cycles of {}", length), fmt::format("{}", count));
}

void Analysis::add_thresholds(const LdpcCode& code) {
  add_thresholds(ensemble_of(code),
                 has_small_protograph(code) ? "protograph" : "degree distribution");
}

void Analysis::add_thresholds(const Ensemble& ensemble, const std::string& kind) {
  const double rate = ensemble.rate();
  fields.push_back({"thresholds_of", kind});
  fields.push_back({"design_rate", rate});
  facts.emplace_back("thresholds", fmt::format("of the {}, whose rate is {:.4g}", kind, rate));
  const auto add = [&](const char* noise, double threshold, double limit) {
    fields.push_back({noise, threshold});
    facts.emplace_back(fmt::format("  {}", noise),
                       fmt::format("{:.4g} (Shannon limit {:.4g})", threshold, limit));
  };
  const auto ebn0_at = [&](double sigma) { return -10 * std::log10(2 * rate * sigma * sigma); };
  for (std::size_t i = 0; i < kEvolvedNoises.size(); ++i) {
    const auto channel = static_cast<EvolvedChannel>(i);
    const double threshold = threshold_of(ensemble, channel);
    const double limit = noise_at_capacity(channel, rate);
    add(kEvolvedNoises[i], threshold, limit);
    if (channel == EvolvedChannel::awgn) add("ebn0", ebn0_at(threshold), ebn0_at(limit));
  }
}

void Analysis::print() const {
  for (const auto& [label, value] : facts) print_fact(label, value);
}

}  // namespace parifold::cli
