#include "backends/cuda/turbo/turbo.hpp"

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
        rules_(make_turbo_rules(request.plan.options)),
        tables_(request.device),
        occupancy_(load_turbo_decoder(rules_)),
        resident_ctas_(occupancy_.ctas * attribute(cudaDevAttrMultiProcessorCount)) {
    fused_stages_ = STAGE(recover);
  }

  std::size_t frames_in_flight() const override { return 2 * resident_ctas_; }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    const turbo::Subwindow*& addresses = addresses_[block.k];
    if (addresses == nullptr) addresses = tables_.upload(turbo::step_addresses(block));
    BlockGroup group{addresses, turbo::Workspace::for_blocks(block, soft)};
    group.workspaces.warm_up = turbo::warm_up_subwindows(block);
    return group;
  }

  void number_ctas(std::span<BlockGroup> groups) override { grid_ = turbo::form_ctas(groups); }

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
