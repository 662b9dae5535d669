// Rounds of LDPC blocks.
#include <algorithm>
#include <map>
#include <tuple>

#include "backends/gpu/crc_weights.hpp"
#include "backends/cuda/cuda.hpp"
#include "backends/cuda/qc/workspace.hpp"
#include "backends/cuda/device/round.hpp"
#include "core/errors.hpp"
#include "plan/qc/nr_base_graphs.hpp"

namespace parifold::cuda {
namespace {

class LdpcRoundKernel : public RoundKernel {
 public:
  LdpcRoundKernel(Accelerator& device, const LdpcMethod& method)
      : method_(method),
        launcher_(device, method.rules_for(nullptr).min_sum),
        memory_(device),
        powers_(memory_.upload(make_crc_powers())),
        multiprocessors_(attribute(cudaDevAttrMultiProcessorCount)) {}

  std::string name() const override { return kCirculantsInThreads; }
  std::size_t frames_in_flight() const override { return 2 * multiprocessors_; }
  std::size_t most_variables() const override { return kLargeLdpcBlockVariables; }

  std::size_t slot_bytes_for(const CallLimits& limits) const override {
    return ldpc_slot_bytes(limits, sizeof(Half));
  }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    BlockGroup group{.tables = tables_for(block, soft),
                     .k = block.k,
                     .variables = block.variables,
                     .crc = block.crc,
                     .soft = soft};
    group.slot_bytes = static_cast<std::uint32_t>(LdpcSlot::bytes(group));
    return group;
  }

  void form_teams(std::span<BlockGroup> groups, Round& round) const override {
    for (BlockGroup& group : groups) {
      group.first_team = round.teams;
      round.teams += teams_for(group);
    }
  }

  void launch(Queue queue, const Round& round, const RoundOnHost& tables) override {
    const std::span<const BlockGroup> groups = tables.groups;
    cudaStream_t stream = stream_of(queue);
    fill_ldpc_slots(stream, round);
    decode(queue, round, groups);
    const auto has_outer_code = [&](const BlockGroup& group) { return on_host(group).bch.t != 0; };
    if (round.soft || round.unpacked || round.compares ||
        std::ranges::any_of(groups, has_outer_code))
      finish_ldpc_blocks(stream, round);
    join_blocks(stream, round, powers_);
    check(cudaGetLastError(), "launch the LDPC decoder");
  }

 private:
  const LdpcBlockTables& on_host(const BlockGroup& group) const {
    return uploaded_.at(group.tables);
  }

  std::uint32_t teams_for(const BlockGroup& group) const {
    return static_cast<std::uint32_t>(
        ceil_div(group.slot_count, on_host(group).team.layout.frames));
  }

  // The teams of a launch all take the room of its largest. A few are done soonest side by side,
  // but many should be packed closely.
  void decode(Queue queue, const Round& round, std::span<const BlockGroup> groups) const {
    if (round.teams > groups.size() * multiprocessors_) {
      for (const BlockGroup& group : groups) {
        launcher_.launch(queue, on_host(group).team.layout, teams_for(group),
                         {.call = {},
                          .groups = round.groups + (&group - groups.data()),
                          .group_count = 1,
                          .first_team = group.first_team});
      }
      return;
    }
    for (const Walk walk : kWalks) {
      TeamLayout largest{.walk = walk};
      for (const BlockGroup& group : groups) {
        const TeamLayout& layout = on_host(group).team.layout;
        if (layout.walk != walk) continue;
        largest.threads = std::max(largest.threads, layout.threads);
        largest.chip_bytes = std::max(largest.chip_bytes, layout.chip_bytes);
      }
      if (largest.threads != 0)
        launcher_.launch(queue, largest, round.teams,
                         {.call = {}, .groups = round.groups, .group_count = round.group_count});
    }
  }

  // A radio's first call with a code should not wait, so the tables for every CRC come at once.
  const LdpcBlockTables* tables_for(const CodeBlock& block, bool soft) {
    const LdpcBlockTables*& by_crc = kinds_[{block.ldpc, block.bch, soft}];
    if (by_crc == nullptr) {
      std::vector<LdpcBlockTables> tables(kCrcKinds, make_tables(block, soft));
      for (std::size_t kind = 1; kind < kCrcKinds; ++kind)
        tables[kind].crc_weights = crc_weights_.of(static_cast<Crc>(kind));
      by_crc = memory_.upload(tables);
      for (std::size_t kind = 0; kind < kCrcKinds; ++kind) uploaded_[by_crc + kind] = tables[kind];
    }
    return by_crc + static_cast<std::size_t>(block.crc);
  }

  LdpcBlockTables make_tables(const CodeBlock& block, bool soft) {
    const StandardLdpc& code = *block.ldpc;
    const LdpcRules rules = method_.rules_for(&code);
    const TeamRequest request{.matrix = code.matrix(), .chip_bytes = TeamLauncher::chip_bytes()};
    std::optional<TeamPlan> plan;
    if (rules.min_sum && !soft && code.core_rows() == kShapeCoreRows)
      plan = plan_shaped_team(request);
    if (!plan) plan = plan_listed_team(request);
    if (!plan) {
      fail_device(
          "cuda: a block of {} variables does not fit in this card's {} bytes of shared memory; "
          "use cpu",
          block.variables, request.chip_bytes);
    }
    return {.team = launcher_.upload(*plan, rules),
            .tested_rows = static_cast<std::uint32_t>(code.core_rows()),
            .encoder = upload_encoder(memory_, plan_encoder(code)),
            .bch = upload_outer_code(memory_, block.bch)};
  }

  LdpcMethod method_;
  TeamLauncher launcher_;
  Allocations memory_;
  const CrcPowers* powers_;
  CrcWeights crc_weights_{memory_};
  std::size_t multiprocessors_;
  std::map<std::tuple<const StandardLdpc*, const Bch*, bool>, const LdpcBlockTables*> kinds_;
  // By their address on the device.
  std::map<const void*, LdpcBlockTables> uploaded_;
};

}  // namespace

std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const LdpcMethod& method) {
  return std::make_unique<LdpcRoundKernel>(device, method);
}

}  // namespace parifold::cuda
