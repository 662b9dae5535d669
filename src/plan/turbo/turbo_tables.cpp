#include "plan/turbo/turbo_tables.hpp"

#include <algorithm>
#include <array>

namespace parifold::turbo {
namespace {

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

// Two blocks share each window's thread.
std::uint32_t teams_for(const BlockGroup& group, std::uint32_t threads) {
  return static_cast<std::uint32_t>(
      ceil_div(ceil_div(group.slot_count, 2), threads / windows_of(group.k)));
}

}  // namespace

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

BlockGroup group_for(const CodeBlock& block, bool soft) {
  return {.k = block.k,
          .variables = block.variables,
          .crc = block.crc,
          .soft = soft,
          .warm_up = warm_up_octets(block),
          .slot_bytes = Slot::bytes(windows_of(block.k), soft),
          .state_at = Slot::state_at(windows_of(block.k))};
}

// A team lasts as long as its slowest block, so a larger one must leave clearly fewer threads idle.
void form_teams(std::span<BlockGroup> groups, Round& round) {
  constexpr std::uint32_t kStep = 32;
  const std::uint32_t largest_k = std::ranges::max(groups, {}, &BlockGroup::k).k;
  const auto least = static_cast<std::uint32_t>(round_up(windows_of(largest_k), kStep));
  std::size_t best = 0;
  for (std::uint32_t threads = least; threads <= kLargestTeam; threads += kStep) {
    std::size_t in_all = 0;
    for (const BlockGroup& group : groups)
      in_all += std::size_t{threads} * teams_for(group, threads);
    if (threads != least && in_all >= best - best / 8) continue;
    best = in_all;
    round.team_threads = threads;
  }
  for (BlockGroup& group : groups) {
    group.first_team = round.teams;
    round.teams += teams_for(group, round.team_threads);
  }
}

std::size_t slot_bytes_for(const CallLimits& limits) {
  // Beyond its message, a block has CRCs, fillers and the rest of its last window.
  constexpr std::uint32_t kExtraWindows = 4;
  return limits.blocks * Slot::bytes(kExtraWindows, false) +
         ceil_div(limits.message_bits, kLargestBlock) * Slot::bytes(kLargestTeam, false);
}

}  // namespace parifold::turbo
