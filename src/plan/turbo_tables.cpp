#include "plan/turbo_tables.hpp"

#include <algorithm>
#include <array>

namespace parifold::turbo {

std::vector<Octet> step_addresses(const CodeBlock& block) {
  const std::uint32_t windows = windows_of(block.k);
  std::vector<Octet> table(std::size_t{2} * kWindowOctets * windows);
  for (std::uint32_t decoder = 0; decoder < 2; ++decoder) {
    for (std::uint32_t step = 0; step < block.k; ++step) {
      table[place_of_octet(windows, decoder, step / kOctetSteps)].steps[step % kOctetSteps] =
          static_cast<std::uint16_t>(address_of_bit(decoder == 0 ? step : block.interleaver[step]));
    }
  }
  return table;
}

std::vector<std::uint16_t> buffer_places(const CodeBlock& block) {
  std::vector<std::uint16_t> places(block.variables, 0xFFFF);
  std::uint16_t place = 0;
  for (const std::uint16_t variable : *block.order) places[variable] = place++;
  return places;
}

// The fewer the parity bits, the longer the metrics take to find the state.
std::uint32_t warm_up_octets(const CodeBlock& block) {
  struct Step {
    double highest_rate;
    std::uint32_t octets;
  };
  constexpr std::array kSteps = {Step{0.55, 3}, Step{0.7, 4}, Step{0.83, 6}, Step{0.91, 9}};
  constexpr std::uint32_t kAboveThose = 12;
  const auto distinct = static_cast<double>(std::min<std::size_t>(block.sent, block.order->size()));
  for (const Step& step : kSteps) {
    if (block.k - block.fillers <= step.highest_rate * distinct) return step.octets;
  }
  return kAboveThose;
}

}  // namespace parifold::turbo
