#include "plan/turbo/ccsds_plan.hpp"

#include <cmath>

#include "core/bits.hpp"

namespace parifold::turbo {

CcsdsPlan::CcsdsPlan(const CodeBlock& block, std::uint32_t bundle, std::uint32_t most_subwindows) {
  constexpr std::uint32_t kWarmUp = 2;
  const std::size_t in_all = ceil_div(block.k + CCSDS_MEMORY, SUBWINDOW_STEPS);
  const auto windows =
      static_cast<std::uint32_t>(round_up(ceil_div(in_all, most_subwindows), bundle));
  const auto subwindows = static_cast<std::uint32_t>(ceil_div(in_all, windows));
  cut = {block.k,    block.trellis.parities,        windows, bundle,
         subwindows, std::min(kWarmUp, subwindows), 0};
  const std::uint32_t places = places_of(cut);
  sources.assign(std::size_t{2} * places, static_cast<std::uint16_t>(places));
  for (std::uint32_t i = 0; i < block.k; ++i) {
    const std::uint32_t in_first = place_of_step(cut, block.interleaver[i]);
    const std::uint32_t in_second = place_of_step(cut, i);
    sources[in_first] = static_cast<std::uint16_t>(in_second);
    sources[places + in_second] = static_cast<std::uint16_t>(in_first);
  }
}

common::CcsdsRules ccsds_rules_of(const TurboRules& rules) {
  return {rules.iterations, rules.early_stop, static_cast<int>(std::lround(256 * rules.scale))};
}

}  // namespace parifold::turbo
