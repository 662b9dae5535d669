#include "backends/cuda/turbo/turbo.hpp"

#include <map>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "plan/turbo/turbo_tables.hpp"

namespace parifold::cuda {
namespace {

class WindowedKernel : public RoundKernel {
 public:
  WindowedKernel(Accelerator& device, const TurboRules& rules)
      : rules_(rules),
        tables_(device),
        powers_(tables_.upload(make_crc_powers())),
        fit_(load_workspace_decoder(rules)),
        resident_ctas_(fit_.ctas * attribute(cudaDevAttrMultiProcessorCount)) {}

  std::string name() const override { return kWindowsInThreads; }
  std::size_t frames_in_flight() const override { return 2 * resident_ctas_; }
  std::size_t most_variables() const override { return turbo::variables(turbo::kLargestBlock); }
  bool needs_evidence(const CodeBlock& block) const override {
    return rules_.may_settle_on_noise(block);
  }
  std::size_t workspace_bytes_for(const CallLimits& limits) const override {
    return turbo::workspace_bytes_for(limits);
  }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    const turbo::Subwindow*& addresses = addresses_[block.k];
    if (addresses == nullptr) addresses = tables_.upload(turbo::step_addresses(block));
    BlockGroup group = turbo::group_for(block, soft);
    group.tables = addresses;
    return group;
  }

  void form_ctas(std::span<BlockGroup> groups, Round& round) const override {
    turbo::form_ctas(groups, round);
  }

  void launch(Queue queue, const Round& round, const RoundOnHost& /*tables*/) override {
    cudaStream_t stream = stream_of(queue);
    fill_workspaces(stream, round, rules_);
    decode_workspaces(stream, round, rules_, fit_, powers_);
    write_turbo_variables(stream, round);
    join_blocks(stream, round, powers_);
    check(cudaGetLastError(), "launch the turbo decoder");
  }

 private:
  TurboRules rules_;
  Allocations tables_;
  const CrcPowers* powers_;
  WorkspaceDecoderFit fit_;
  std::size_t resident_ctas_;
  // By the block's size.
  std::map<std::uint32_t, const turbo::Subwindow*> addresses_;
};

}  // namespace

std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const TurboRules& rules) {
  return std::make_unique<WindowedKernel>(device, rules);
}

}  // namespace parifold::cuda
