// Batches of a quasi-cyclic matrix.
#include <algorithm>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/qc/matrix_kernel.hpp"
#include "backends/cuda/qc/qc.hpp"
#include "backends/frame_limit.hpp"
#include "plan/qc/nr_base_graphs.hpp"

namespace parifold::cuda {
namespace {

class QcMatrixKernel : public OneShotKernel {
 public:
  QcMatrixKernel(Accelerator& device, const LdpcPlan& plan, QcPlan table_driven,
                 const DecoderOptions& options)
      : launcher_(device, plan.rules.check_rule),
        rules_(plan.rules),
        checks_(plan.m),
        core_checks_(plan.core_checks),
        table_driven_plan_(std::move(table_driven)),
        limit_(options) {
    if (rules_.check_rule == CheckRule::min_sum &&
        core_checks_ == kNrCoreRows * plan.quasi_cyclic->z) {
      const auto unrolled =
          plan_unrolled_qc({*plan.quasi_cyclic, plan.sources, QcLauncher::chip_bytes()});
      if (unrolled) unrolled_ = launcher_.upload(*unrolled, rules_);
    }
    const QcLayout& usual = unrolled_ ? unrolled_->layout : table_driven_tables().layout;
    resident_ctas_ = launcher_.resident_ctas(usual);
    resident_frames_ = resident_ctas_ * usual.frames;
  }

  std::string name() const override { return kCirculantsInThreads; }
  std::size_t frames_in_flight() const override { return limit_.cap(resident_frames_); }

  void launch(Queue queue, const Batch& batch) override {
    const std::uint32_t checks = batch.wants_only_the_message() ? core_checks_ : checks_;
    const QcTables& tables = unrolled_ && checks == core_checks_ && !batch.syndromes
                                 ? *unrolled_
                                 : table_driven_tables();
    limit_.for_each_part(batch, [&](const Batch& part) {
      launcher_.launch(queue, tables.layout, ctas_for(part.frames, tables.layout),
                       {.call = {.tables = tables,
                                 .batch = part,
                                 .tested_rows = checks / tables.layout.lanes,
                                 .states = {}}});
    });
  }

 private:
  // Taking several turns spares a thread block its start, and lets it fetch its next input early.
  // But the last thread blocks should be short beside the whole, as they leave the device partly
  // idle.
  std::size_t ctas_for(std::size_t frames, const QcLayout& layout) const {
    constexpr std::size_t kCtasInTurn = 8;
    const std::size_t turns = ceil_div(frames, layout.frames);
    return std::min(turns, resident_ctas_ * (rules_.early_stop ? kCtasInTurn : 1));
  }

  // Where there is a shape, most users never need these, or their pages.
  const QcTables& table_driven_tables() {
    if (!table_driven_) table_driven_ = launcher_.upload(table_driven_plan_, rules_);
    return *table_driven_;
  }

  QcLauncher launcher_;
  LdpcRules rules_;
  std::uint32_t checks_;
  std::uint32_t core_checks_;
  QcPlan table_driven_plan_;
  std::optional<QcTables> table_driven_;
  std::optional<QcTables> unrolled_;
  FrameLimit limit_;
  std::size_t resident_ctas_ = 0;
  std::size_t resident_frames_ = 0;
};

}  // namespace

std::unique_ptr<OneShotKernel> make_qc_kernel(Accelerator& device, const LdpcPlan& plan,
                                              const DecoderOptions& options) {
  // With fewer on a multiprocessor, the kernels that take a row's checks from anywhere are faster.
  constexpr std::size_t kLeastThreads = 96;
  if (plan.quasi_cyclic == nullptr || plan.has_shortened || options.precision == Precision::f32)
    return nullptr;
  const std::size_t chip_bytes = QcLauncher::chip_bytes();
  auto table_driven = plan_table_driven_qc({*plan.quasi_cyclic, plan.sources, chip_bytes});
  if (!table_driven) return nullptr;
  const std::size_t threads =
      chip_bytes / table_driven->layout.messages_at * table_driven->layout.threads;
  if (threads < kLeastThreads && options.kernel != kCirculantsInThreads) return nullptr;
  return std::make_unique<QcMatrixKernel>(device, plan, std::move(*table_driven), options);
}

}  // namespace parifold::cuda
