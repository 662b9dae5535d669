// Rounds of LDPC blocks.
#include <algorithm>
#include <map>
#include <tuple>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/round.hpp"
#include "backends/cuda/qc/workspace.hpp"
#include "backends/gpu/crc_weights.hpp"
#include "core/errors.hpp"
#include "plan/qc/nr_base_graphs.hpp"

namespace parifold::cuda {
namespace {

class LdpcRoundKernel : public RoundKernel {
 public:
  LdpcRoundKernel(Accelerator& device, const LdpcMethod& method)
      : method_(method),
        launcher_(device, method.rules_for(nullptr).check_rule),
        memory_(device),
        powers_(memory_.upload(make_crc_powers())),
        multiprocessors_(attribute(cudaDevAttrMultiProcessorCount)) {}

  std::string name() const override { return kCirculantsInThreads; }
  std::size_t frames_in_flight() const override { return 2 * multiprocessors_; }
  std::size_t most_variables() const override { return kLargeLdpcBlockVariables; }

  std::size_t workspace_bytes_for(const CallLimits& limits) const override {
    return ldpc_workspace_bytes(limits, sizeof(Half));
  }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    BlockGroup group{.tables = tables_for(block, soft),
                     .k = block.k,
                     .variables = block.variables,
                     .crc = block.crc,
                     .soft = soft};
    group.workspace_bytes = static_cast<std::uint32_t>(LdpcWorkspace::bytes(group));
    return group;
  }

  void form_ctas(std::span<BlockGroup> groups, Round& round) const override {
    for (BlockGroup& group : groups) {
      group.first_cta = round.ctas;
      round.ctas += ctas_for(group);
    }
  }

  void launch(Queue queue, const Round& round, const RoundOnHost& tables) override {
    const std::span<const BlockGroup> groups = tables.groups;
    cudaStream_t stream = stream_of(queue);
    fill_ldpc_workspaces(stream, round);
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

  std::uint32_t ctas_for(const BlockGroup& group) const {
    return static_cast<std::uint32_t>(ceil_div(group.blocks, on_host(group).cta.layout.frames));
  }

  // The thread blocks of a launch all take the room of its largest. A few are done soonest side by
  // side, but many should be packed closely.
  void decode(Queue queue, const Round& round, std::span<const BlockGroup> groups) const {
    if (round.ctas > groups.size() * multiprocessors_) {
      for (const BlockGroup& group : groups) {
        launcher_.launch(queue, on_host(group).cta.layout, ctas_for(group),
                         {.call = {},
                          .groups = round.groups + (&group - groups.data()),
                          .group_count = 1,
                          .first_cta = group.first_cta});
      }
      return;
    }
    for (const QcVariant variant : kQcVariants) {
      QcLayout largest{.variant = variant};
      for (const BlockGroup& group : groups) {
        const QcLayout& layout = on_host(group).cta.layout;
        if (layout.variant != variant) continue;
        largest.threads = std::max(largest.threads, layout.threads);
        largest.chip_bytes = std::max(largest.chip_bytes, layout.chip_bytes);
      }
      if (largest.threads != 0)
        launcher_.launch(queue, largest, round.ctas,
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
    const QcRequest request{.matrix = code.matrix(), .chip_bytes = QcLauncher::chip_bytes()};
    std::optional<QcPlan> plan;
    if (rules.check_rule == CheckRule::min_sum && !soft && code.core_rows() == kNrCoreRows)
      plan = plan_unrolled_qc(request);
    if (!plan) plan = plan_table_driven_qc(request);
    if (!plan) {
      fail_device(
          "cuda: a block of {} variables does not fit in this card's {} bytes of shared memory; "
          "use cpu",
          block.variables, request.chip_bytes);
    }
    return {.cta = launcher_.upload(*plan, rules),
            .tested_rows = static_cast<std::uint32_t>(code.core_rows()),
            .encoder = upload_encoder(memory_, plan_encoder(code)),
            .bch = upload_outer_code(memory_, block.bch)};
  }

  LdpcMethod method_;
  QcLauncher launcher_;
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
