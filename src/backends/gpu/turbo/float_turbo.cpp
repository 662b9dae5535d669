#include "backends/gpu/turbo/float_turbo.hpp"

#include "plan/turbo/turbo_tables.hpp"

namespace parifold {
namespace {

using turbo::kSubwindowSteps;
using turbo::kWindowSteps;

std::vector<std::uint16_t> list_places(const CodeBlock& block) {
  const std::uint32_t windows = turbo::windows_of(block.k);
  std::vector<std::uint16_t> places(std::size_t{2} * kWindowSteps * windows);
  for (std::uint32_t decoder = 0; decoder < 2; ++decoder) {
    for (std::uint32_t step = 0; step < block.k; ++step) {
      const std::uint32_t bit = decoder == 0 ? step : block.interleaver[step];
      places[turbo::place_of_subwindow(windows, decoder, step / kSubwindowSteps) * kSubwindowSteps +
             step % kSubwindowSteps] = static_cast<std::uint16_t>(bit + bit / kWindowSteps);
    }
  }
  return places;
}

}  // namespace

BlockGroup FloatTurboKernel::group_for(const CodeBlock& block, bool soft) {
  const std::uint16_t*& places = places_[block.k];
  if (places == nullptr) places = memory_.upload(list_places(block));
  BlockGroup group{.tables = places, .workspaces = workspaces_for(block, sizeof(float), soft)};
  group.workspaces.warm_up = turbo::warm_up_subwindows(block);
  // The workspace ends in the channel's values, two for each step of each decoder.
  group.workspaces.bytes += 4 * sizeof(float) * kWindowSteps * turbo::windows_of(block.k);
  return group;
}

std::size_t FloatTurboKernel::local_bytes(std::size_t windows, std::size_t threads) {
  return sizeof(float) * (windows * (kWindowSteps + 1) + LTE_STATES * threads);
}

void FloatTurboKernel::decode(Queue queue, const Round& round) {
  for (const BlockGroup& group : round.groups)
    launch_decoder(queue, group, round.memory, crc_weights_.of(group.crc()));
}

}  // namespace parifold
