// The quasi-cyclic kernel, for a plain matrix and for rounds of LDPC blocks.
#include <map>

#include "backends/frame_limit.hpp"
#include "backends/gpu/crc_weights.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/opencl/qc/launcher.hpp"
#include "backends/osd/osd.hpp"

namespace parifold::opencl {
namespace {

class OpenClQcKernel : public MatrixKernel {
 public:
  OpenClQcKernel(OpenClDevice& device, const LdpcPlan& plan, const DecoderOptions& options)
      : launcher_(device, plan.rules.check_rule),
        memory_(device),
        tables_(launcher_.upload(*plan.quasi_cyclic, plan.row_order, plan.rules, plan.sent)),
        sources_(plan.first_sent ? nullptr : memory_.upload(plan.sources)),
        first_sent_(plan.first_sent.value_or(0)),
        core_rows_(plan.core_checks / plan.quasi_cyclic->z),
        limit_(options),
        frames_in_flight_(limit_.cap(launcher_.frames_in_flight(tables_))) {}

  std::size_t frames_in_flight() const override { return frames_in_flight_; }

  void decode(Queue queue, const Batch& batch) override {
    const OpenClQcCall call{
        .tested_rows = batch.wants_only_the_message() ? core_rows_ : tables_.facts.rows,
        .sources = sources_,
        .first_sent = first_sent_};
    limit_.for_each_part(batch,
                         [&](const Batch& part) { launcher_.launch(queue, tables_, part, call); });
  }

 private:
  OpenClQcLauncher launcher_;
  Allocations memory_;
  OpenClQcTables tables_;
  const std::int32_t* sources_;
  std::uint32_t first_sent_;
  std::uint32_t core_rows_;
  FrameLimit limit_;
  std::size_t frames_in_flight_;
};

class OpenClQcBlockKernel : public StagedKernel {
 public:
  explicit OpenClQcBlockKernel(const KernelRequest& request)
      : StagedKernel(request.plan, make_stages(request), make_block_osd(request)),
        method_(request.plan.options),
        launcher_(device_of(request), method_.rules_for(nullptr).check_rule),
        memory_(request.device),
        frames_in_flight_(4 * device_of(request).limits().compute_units) {}

  std::size_t frames_in_flight() const override { return frames_in_flight_; }

  // Its tables are in host memory.
  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    const StandardLdpc& code = *block.ldpc;
    if (!tables_.contains(&code)) {
      tables_[&code] = launcher_.upload(code.matrix(), code.row_order(), method_.rules_for(&code),
                                        block.variables);
      tables_[&code].facts.tested_rows = static_cast<uint>(code.core_rows());
    }
    return {&tables_[&code], workspaces_for(block, sizeof(float), soft)};
  }

 private:
  void decode(Queue queue, const Round& round) override {
    for (const BlockGroup& group : round.groups) {
      const auto& tables = *static_cast<const OpenClQcTables*>(group.tables);
      launcher_.launch(queue, tables, batch_of(group.workspaces, round.memory),
                       {.tested_rows = tables.facts.tested_rows,
                        .workspaces = group.workspaces,
                        .crc_weights = crc_weights_.of(group.crc())});
    }
  }

  LdpcMethod method_;
  OpenClQcLauncher launcher_;
  Allocations memory_;
  CrcWeights crc_weights_{memory_};
  std::size_t frames_in_flight_;
  std::map<const StandardLdpc*, OpenClQcTables> tables_;
};

}  // namespace

Objection objection_to_qc(const KernelRequest& request) {
  constexpr std::uint32_t kMostColumns = 256;
  const Plan& plan = request.plan;
  if (std::string reason = plan.objection_to_qc(); !reason.empty()) return {std::move(reason)};
  if (plan.kind != CodeKind::matrix) return {};
  const QuasiCyclic& matrix = *plan.matrix()->quasi_cyclic;
  if (matrix.columns <= kMostColumns &&
      OpenClQcLauncher::fits_on_chip(device_of(request), matrix, plan.matrix()->row_order))
    return {};
  return {"local memory has room for too few of a frame's lanes", true};
}

std::unique_ptr<MatrixKernel> make_qc_kernel(const KernelRequest& request) {
  return std::make_unique<OpenClQcKernel>(device_of(request), *request.plan.matrix(),
                                          request.plan.options);
}

std::unique_ptr<BlockKernel> make_qc_block_kernel(const KernelRequest& request) {
  return std::make_unique<OpenClQcBlockKernel>(request);
}

}  // namespace parifold::opencl
