#include "backends/cuda/turbo/turbo.hpp"

#include <algorithm>
#include <map>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "stages/pipeline.h"

namespace parifold::cuda {
namespace {

class PairedTurboKernel : public StagedKernel {
 public:
  explicit PairedTurboKernel(const KernelRequest& request)
      : StagedKernel(request.plan, make_stages()),
        rules_(make_turbo_rules(request.plan)),
        tables_(request.device),
        occupancy_(load_turbo_decoder(rules_)),
        resident_ctas_(occupancy_.ctas * attribute(cudaDevAttrMultiProcessorCount)) {
    fused_stages_ = STAGE(recover);
  }

  std::size_t frames_in_flight() const override { return 2 * resident_ctas_; }

  // In a shorter round, more of the values are still in the cache when they are decoded.
  RoundLoad round_limit() const override {
    RoundLoad limit = StagedKernel::round_limit();
    limit.variables /= 2;
    return limit;
  }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    const turbo::Subwindow*& addresses = addresses_[block.k];
    if (addresses == nullptr) addresses = tables_.upload(turbo::step_addresses(block));
    BlockGroup group{addresses, turbo::Workspace::for_blocks(block, soft)};
    group.workspaces.warm_up = turbo::warm_up_subwindows(block);
    return group;
  }

  void number_ctas(std::span<BlockGroup> groups) override {
    // A few blocks are done sooner with a thread block each.
    grid_ = turbo::form_ctas(groups, 2);
    const auto is_soft = [](const BlockGroup& group) { return group.workspaces.soft != 0; };
    if (occupancy_.can_mirror && grid_.ctas <= occupancy_.few_ctas &&
        std::ranges::none_of(groups, is_soft))
      grid_ = turbo::form_ctas(groups, 1);
  }

 private:
  void decode(Queue queue, const Round& round) override {
    fill_turbo_workspaces(stream_of(queue), round, rules_);
    decode_turbo_workspaces(stream_of(queue), round, rules_, grid_, occupancy_);
    write_turbo_posteriors(stream_of(queue), round);
  }

  TurboRules rules_;
  Allocations tables_;
  TurboOccupancy occupancy_;
  std::size_t resident_ctas_;
  // By the block's size.
  std::map<std::uint32_t, const turbo::Subwindow*> addresses_;
  // The grid of the round that was numbered last.
  turbo::CtaGrid grid_;
};

}  // namespace

std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request) {
  if (request.plan.options.precision == Precision::f32) return make_float_turbo_kernel(request);
  return std::make_unique<PairedTurboKernel>(request);
}

}  // namespace parifold::cuda
