// Batches of a quasi-cyclic matrix.
#include <algorithm>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/qc/qc.hpp"
#include "backends/cuda/qc/matrix_kernel.hpp"
#include "backends/frame_limit.hpp"
#include "plan/qc/nr_base_graphs.hpp"

namespace parifold::cuda {
namespace {

class TeamKernel : public OneShotKernel {
 public:
  TeamKernel(Accelerator& device, const LdpcPlan& plan, TeamPlan listed,
             const DecoderOptions& options)
      : launcher_(device, plan.rules.min_sum),
        rules_(plan.rules),
        checks_(plan.m),
        core_checks_(plan.core_checks),
        listed_plan_(std::move(listed)),
        limit_(options) {
    if (rules_.min_sum && core_checks_ == kShapeCoreRows * plan.quasi_cyclic->z) {
      const auto shaped =
          plan_shaped_team({*plan.quasi_cyclic, plan.sources, TeamLauncher::chip_bytes()});
      if (shaped) shaped_ = launcher_.upload(*shaped, rules_);
    }
    const TeamLayout& usual = shaped_ ? shaped_->layout : listed_tables().layout;
    resident_teams_ = launcher_.resident_teams(usual);
    resident_frames_ = resident_teams_ * usual.frames;
  }

  std::string name() const override { return kCirculantsInThreads; }
  std::size_t frames_in_flight() const override { return limit_.cap(resident_frames_); }

  void launch(Queue queue, const Batch& batch) override {
    const std::uint32_t checks = batch.wants_only_the_message() ? core_checks_ : checks_;
    const TeamTables& tables =
        shaped_ && checks == core_checks_ && !batch.syndromes ? *shaped_ : listed_tables();
    limit_.for_each_part(batch, [&](const Batch& part) {
      launcher_.launch(queue, tables.layout, teams_for(part.frames, tables.layout),
                       {.call = {.tables = tables,
                                 .batch = part,
                                 .tested_rows = checks / tables.layout.lanes,
                                 .states = {}}});
    });
  }

 private:
  // Taking several turns spares a team its start, and lets it fetch its next input early. But the
  // last teams should be short beside the whole, as they leave the device partly idle.
  std::size_t teams_for(std::size_t frames, const TeamLayout& layout) const {
    constexpr std::size_t kTeamsInTurn = 8;
    const std::size_t turns = ceil_div(frames, layout.frames);
    return std::min(turns, resident_teams_ * (rules_.early_stop ? kTeamsInTurn : 1));
  }

  // Where there is a shape, most users never need these, or their pages.
  const TeamTables& listed_tables() {
    if (!listed_) listed_ = launcher_.upload(listed_plan_, rules_);
    return *listed_;
  }

  TeamLauncher launcher_;
  LdpcRules rules_;
  std::uint32_t checks_;
  std::uint32_t core_checks_;
  TeamPlan listed_plan_;
  std::optional<TeamTables> listed_;
  std::optional<TeamTables> shaped_;
  FrameLimit limit_;
  std::size_t resident_teams_ = 0;
  std::size_t resident_frames_ = 0;
};

}  // namespace

std::unique_ptr<OneShotKernel> make_team_kernel(Accelerator& device, const LdpcPlan& plan,
                                                const DecoderOptions& options) {
  // With fewer on a multiprocessor, the kernels that take a row's checks from anywhere are faster.
  constexpr std::size_t kLeastThreads = 96;
  if (plan.quasi_cyclic == nullptr || plan.has_shortened || options.precision == Precision::f32)
    return nullptr;
  const std::size_t chip_bytes = TeamLauncher::chip_bytes();
  auto listed = plan_listed_team({*plan.quasi_cyclic, plan.sources, chip_bytes});
  if (!listed) return nullptr;
  const std::size_t threads = chip_bytes / listed->layout.messages_at * listed->layout.threads;
  if (threads < kLeastThreads && options.kernel != kCirculantsInThreads) return nullptr;
  return std::make_unique<TeamKernel>(device, plan, std::move(*listed), options);
}

}  // namespace parifold::cuda
