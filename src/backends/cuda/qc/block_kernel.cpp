// Rounds of LDPC blocks.
#include <algorithm>
#include <map>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/qc/workspace.hpp"
#include "backends/gpu/crc_weights.hpp"
#include "backends/osd/osd.hpp"
#include "plan/qc/nr_base_graphs.hpp"
#include "stages/pipeline.h"

namespace parifold::cuda {
namespace {

class QcBlockKernel : public StagedKernel {
 public:
  explicit QcBlockKernel(const KernelRequest& request)
      : StagedKernel(request.plan, make_stages(), make_block_osd(request, format_of_workspaces())),
        method_(request.plan.options),
        launcher_(request.device, method_.rules_for(nullptr).check_rule),
        memory_(request.device),
        multiprocessors_(attribute(cudaDevAttrMultiProcessorCount)) {
    fused_stages_ = STAGE(recover);
  }

  std::size_t frames_in_flight() const override { return 2 * multiprocessors_; }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    return {tables_for(*block.ldpc, soft) + static_cast<std::size_t>(block.stopping_crc()),
            workspaces_for(block, sizeof(Half), soft)};
  }

  void number_ctas(std::span<BlockGroup> groups) override {
    number_ctas(groups, false);
    if (launcher_.should_spread(ctas_)) number_ctas(groups, true);
  }

 private:
  void number_ctas(std::span<BlockGroup> groups, bool is_spread) {
    is_spread_ = is_spread;
    ctas_ = 0;
    for (BlockGroup& group : groups)
      group.first_cta = std::exchange(ctas_, ctas_ + ctas_for(group));
  }

  const QcLayout& layout_of(const BlockGroup& group) const { return layouts_.at(group.tables); }

  std::uint32_t ctas_for(const BlockGroup& group) const {
    return static_cast<std::uint32_t>(
        ceil_div(group.workspaces.count, QcLauncher::frames_of(layout_of(group), is_spread_)));
  }

  void decode(Queue queue, const Round& round) override {
    fill_qc_workspaces(stream_of(queue), round);
    // The thread blocks of a launch all take the room of its largest. A few are done soonest side
    // by side, but many should be packed closely.
    if (ctas_ > round.groups.size() * multiprocessors_) {
      launch_each_group(queue, round);
    } else {
      launch_each_variant(queue, round);
    }
    mend_qc_posteriors(stream_of(queue), round);
  }

  void launch_each_group(Queue queue, const Round& round) const {
    for (std::size_t i = 0; i < round.groups.size(); ++i) {
      const BlockGroup& group = round.groups[i];
      launcher_.launch(queue, layout_of(group), ctas_for(group), is_spread_,
                       {{}, round.on_device.groups.subspan(i, 1), round.memory, group.first_cta});
    }
  }

  void launch_each_variant(Queue queue, const Round& round) const {
    for (const QcVariant variant : kQcVariants) {
      QcLayout largest{.variant = variant};
      for (const BlockGroup& group : round.groups) {
        const QcLayout& layout = layout_of(group);
        if (layout.variant != variant) continue;
        largest.threads = std::max(largest.threads, layout.threads);
        largest.chip_bytes = std::max(largest.chip_bytes, layout.chip_bytes);
      }
      if (largest.threads != 0)
        launcher_.launch(queue, largest, ctas_, is_spread_,
                         {{}, round.on_device.groups, round.memory});
    }
  }

  // A radio's first call with a code should not wait, so the tables for every CRC come at once.
  const QcBlockTables* tables_for(const StandardLdpc& code, bool soft) {
    const QcBlockTables*& by_crc = tables_[{&code, soft}];
    if (by_crc != nullptr) return by_crc;
    const LdpcRules rules = method_.rules_for(&code);
    const QcRequest request{
        .matrix = code.matrix(), .order = code.row_order(), .chip_bytes = QcLauncher::chip_bytes()};
    std::optional<QcPlan> plan;
    if (rules.check_rule != CheckRule::sum_product && !soft && code.core_rows() == kNrCoreRows)
      plan = plan_unrolled_qc(request);
    if (!plan) plan = plan_table_driven_qc(request);
    const QcPlan& fitted = plan.value();  // NOLINT(*-optional-access): there was no objection.
    std::vector<QcBlockTables> tables(
        kCrcKinds, {launcher_.upload(fitted, rules), static_cast<std::uint32_t>(code.core_rows())});
    for (std::size_t kind = 0; kind < kCrcKinds; ++kind)
      tables[kind].crc_weights = crc_weights_.of(static_cast<Crc>(kind));
    by_crc = memory_.upload(tables);
    for (std::size_t kind = 0; kind < kCrcKinds; ++kind) layouts_[by_crc + kind] = fitted.layout;
    return by_crc;
  }

  LdpcMethod method_;
  QcLauncher launcher_;
  Allocations memory_;
  CrcWeights crc_weights_{memory_};
  std::size_t multiprocessors_;
  // By the matrix, and whether it has soft output.
  std::map<std::pair<const StandardLdpc*, bool>, const QcBlockTables*> tables_;
  // By the address of their tables on the device.
  std::map<const void*, QcLayout> layouts_;
  // The thread blocks of the round that was numbered last.
  std::uint32_t ctas_ = 0;
  bool is_spread_ = false;
};

}  // namespace

std::unique_ptr<BlockKernel> make_qc_block_kernel(const KernelRequest& request) {
  return std::make_unique<QcBlockKernel>(request);
}

}  // namespace parifold::cuda
