// Rounds of LDPC blocks.
#include "backends/gpu/kernel_names.hpp"
#include "backends/gpu/ldpc_block_tables.hpp"
#include "backends/opencl/device/rounds.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/opencl/qc/launcher.hpp"

namespace parifold::opencl {
namespace {

class LdpcBlockKernel : public BlockKernel {
 public:
  LdpcBlockKernel(Device& device, const LdpcMethod& method)
      : BlockKernel(device, false),
        method_(method),
        launcher_(device, method.rules_for(nullptr).check_rule) {}

  std::string name() const override { return kCirculantsInThreads; }
  std::size_t frames_in_flight() const override { return 4 * device_.limits().compute_units; }
  std::size_t most_variables() const override { return kLargeLdpcBlockVariables; }
  std::size_t workspace_bytes_for(const CallLimits& limits) const override {
    return ldpc_workspace_bytes(limits, sizeof(float));
  }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    auto kind = kinds_.find({block.ldpc, block.bch});
    if (kind == kinds_.end())
      kind = kinds_.emplace(std::pair(block.ldpc, block.bch), make_tables(block)).first;
    return group_with(&kind->second, block, soft);
  }

 private:
  struct Tables {
    OpenClQcTables qc;
    std::uint32_t tested_rows;
    EncoderTables encoder;
    BchDecoder bch;
  };

  static const Tables& tables_of(const BlockGroup& group) {
    return *static_cast<const Tables*>(group.tables);
  }

  Tables make_tables(const CodeBlock& block) {
    const StandardLdpc& code = *block.ldpc;
    return {launcher_.upload(code.matrix(), method_.rules_for(&code), block.variables),
            static_cast<std::uint32_t>(code.core_rows()),
            upload_encoder(memory_, plan_encoder(code)), upload_outer_code(memory_, block.bch)};
  }

  // To the kernel, a group's workspaces are a batch like any other.
  void decode(Queue queue, const BlockGroup& group) override {
    const Workspaces workspaces = workspaces_of(group);
    Batch batch;
    batch.frames = group.blocks;
    batch.selection.count = group.k;
    batch.input = {group.workspaces + workspaces.llrs_at, group.workspace_bytes};
    batch.bits = {group.bits(0), group.workspace_bytes};
    if (group.soft)
      batch.soft = {reinterpret_cast<float*>(group.workspaces + workspaces.posteriors_at),
                    group.workspace_bytes / sizeof(float)};
    const Tables& tables = tables_of(group);
    launcher_.launch(queue, tables.qc, batch,
                     {.tested_rows = tables.tested_rows,
                      .workspaces = workspaces,
                      .crc_weights = crc_weights_.of(group.crc)});
  }

  void finish(const RunLauncher& launch) override {
    const auto& [qc, tested_rows, encoder, bch] = tables_of(launch.group());
    if (bch.t != 0)
      launch(apply_outer_code_, bch.t, bch.parity_bits, bch.order, bch.powers, bch.logarithms,
             bch.byte_steps);
    if (launch.may_repeat())
      launch(settle_repeats_, qc.facts.z, encoder.steps, encoder.step_count, encoder.terms);
    if (launch.needs_variables())
      launch(write_variables_, qc.facts.z, qc.facts.staircase, encoder.steps, encoder.step_count,
             encoder.terms);
  }

  LdpcMethod method_;
  OpenClQcLauncher launcher_;
  std::map<std::pair<const StandardLdpc*, const Bch*>, Tables> kinds_;
  cl_program program_ = build_program(device_, source_of({"round.cl", "ldpc_output.cl"}), "");
  Function apply_outer_code_{device_, program_, "apply_outer_code"};
  Function settle_repeats_{device_, program_, "settle_ldpc_repeats"};
  Function write_variables_{device_, program_, "write_ldpc_variables"};
};

}  // namespace

std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const LdpcMethod& method) {
  return std::make_unique<LdpcBlockKernel>(static_cast<Device&>(device), method);
}

}  // namespace parifold::opencl
