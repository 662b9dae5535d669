#include "backends/gpu/turbo/ccsds_turbo.hpp"

#include "backends/gpu/turbo/ccsds_sizes.h"

namespace parifold {
namespace {

std::uint32_t room_bytes(const common::CcsdsWindows& cut, bool soft, std::uint32_t lanes) {
  return static_cast<std::uint32_t>(round_up(
      (EDGE_VALUES + channel_values(cut, soft) + exchanged_values(cut)) * sizeof(float) / lanes,
      128));
}

}  // namespace

BlockGroup CcsdsTurboKernel::group_for(const CodeBlock& block, bool soft) {
  const std::uint16_t*& sources = sources_[{block.variables, block.k}];
  if (sources == nullptr) {
    const turbo::CcsdsPlan plan(block, GPU_BUNDLE_THREADS * lanes_, GPU_SUBWINDOWS);
    sources = memory_.upload(plan.sources);
    cuts_[sources] = plan.cut;
  }
  BlockGroup group{.tables = sources, .workspaces = workspaces_for(block, sizeof(float), soft)};
  group.workspaces.bytes += room_bytes(cuts_.at(sources), soft, lanes_);
  return group;
}

void CcsdsTurboKernel::decode(Queue queue, const Round& round) {
  for (const auto& [tables, workspaces, first_cta] : round.groups) {
    common::CcsdsWindows cut = cuts_.at(tables);
    cut.room_at = workspaces.bytes - room_bytes(cut, workspaces.soft != 0, lanes_);
    launch_decoder(queue, {cut, turbo::ccsds_rules_of(rules_.limited_to(workspaces.iterations)),
                           workspaces, round.memory, static_cast<const std::uint16_t*>(tables)});
  }
}

}  // namespace parifold
