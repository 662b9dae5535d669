// Rounds of turbo blocks.
#include <algorithm>
#include <optional>

#include "backends/gpu/kernel_names.hpp"
#include "backends/opencl/device/rounds.hpp"
#include "backends/opencl/opencl.hpp"
#include "core/errors.hpp"
#include "plan/turbo/turbo_tables.hpp"

namespace parifold::opencl {
namespace {

using turbo::kWindowSteps;

// As turbo_decode.cl has them.
std::vector<std::uint16_t> list_places(const CodeBlock& block) {
  const std::uint32_t windows = turbo::windows_of(block.k);
  std::vector<std::uint16_t> places(std::size_t{2} * kWindowSteps * windows);
  for (std::uint32_t decoder = 0; decoder < 2; ++decoder) {
    for (std::uint32_t step = 0; step < block.k; ++step) {
      const std::uint32_t bit = decoder == 0 ? step : block.interleaver[step];
      places[(decoder * kWindowSteps + step % kWindowSteps) * windows + step / kWindowSteps] =
          static_cast<std::uint16_t>(bit + bit / kWindowSteps);
    }
  }
  return places;
}

std::size_t local_bytes(std::size_t windows, std::size_t group_size) {
  return sizeof(float) * (windows * (kWindowSteps + 1) + turbo::kStates * group_size);
}

class TurboBlockKernel : public BlockKernel {
 public:
  TurboBlockKernel(Device& device, const TurboRules& rules)
      : BlockKernel(device, true), rules_(rules), scratch_(device) {
    decoder_for(false);
  }

  std::string name() const override { return kWindowsInThreads; }
  std::size_t frames_in_flight() const override { return 4 * device_.limits().compute_units; }
  std::size_t most_variables() const override { return turbo::variables(turbo::kLargestBlock); }
  bool needs_evidence(const CodeBlock& block) const override {
    return rules_.may_settle_on_noise(block);
  }

  // A float is twice CUDA's half.
  std::size_t workspace_bytes_for(const CallLimits& limits) const override {
    return 2 * turbo::workspace_bytes_for(limits);
  }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    group_size(block.k, soft);
    Tables& tables = kinds_[block.k];
    if (tables.places == nullptr)
      tables = {memory_.upload(list_places(block)), memory_.upload(block.interleaver)};
    BlockGroup group = group_with(&tables, block, soft);
    group.warm_up = turbo::group_for(block, soft).warm_up;
    return group;
  }

 private:
  struct Tables {
    const std::uint16_t* places = nullptr;
    const std::uint16_t* interleaver = nullptr;
  };

  static const Tables& tables_of(const BlockGroup& group) {
    return *static_cast<const Tables*>(group.tables);
  }

  Function& decoder_for(bool soft) {
    std::optional<Function>& decoder = decoders_[soft ? 1 : 0];
    if (decoder) return *decoder;
    const std::string options = fmt::format("-DLOG_MAP={:d} -DSOFT={:d}", rules_.log_map, soft);
    return decoder.emplace(
        device_,
        build_program(device_, source_of({"turbo_trellis.cl", "turbo_decode.cl"}), options),
        "decode_turbo_blocks");
  }

  // At least a work-item for each window, or it throws. A CPU's driver compiles for each size of
  // group, so there it has one if it can.
  std::size_t group_size(std::uint32_t k, bool soft) {
    const Function& decoder = decoder_for(soft);
    const Limits& limits = device_.limits();
    const std::size_t windows = turbo::windows_of(k);
    const std::size_t usual =
        limits.is_gpu ? round_up(windows, decoder.group_step()) : turbo::kMostWindows;
    for (const std::size_t wanted : {std::min<std::size_t>(usual, turbo::kMostWindows), windows}) {
      const std::size_t size = decoder.group_size(wanted);
      if (size >= windows && local_bytes(windows, size) <= limits.local_bytes) return size;
    }
    fail_device(
        "opencl: a turbo block of {} bits needs work-groups of {} and {} bytes of local memory, "
        "and this device has {} and {}",
        k, windows, local_bytes(windows, windows), decoder.group_size(limits.group_size),
        limits.local_bytes);
  }

  void decode(Queue queue, const BlockGroup& group) override {
    constexpr std::size_t kItemsForAUnit = 1536;
    Function& decoder = decoder_for(group.soft);
    const Limits& limits = device_.limits();
    const std::size_t windows = turbo::windows_of(group.k);
    const std::size_t size = group_size(group.k, group.soft);
    const std::size_t channel_bytes = 4 * sizeof(float) * kWindowSteps * windows;
    const std::size_t groups =
        std::min({std::size_t{group.blocks}, limits.compute_units * (kItemsForAUnit / size),
                  limits.allocation_bytes / channel_bytes});
    const Rules rules{rules_.iterations, rules_.early_stop ? 1U : 0U, 0, rules_.scale, 0};
    decoder.launch(queue, groups, size, rules, workspaces_of(group), group.workspaces,
                   group.warm_up, tables_of(group).places, crc_weights_.of(group.crc),
                   scratch_.of(queue, groups * channel_bytes), Local{local_bytes(windows, size)});
  }

  void finish(const RunLauncher& launch) override {
    const std::uint16_t* const interleaver = tables_of(launch.group()).interleaver;
    if (launch.needs_evidence()) launch(require_evidence_, interleaver);
    if (launch.may_repeat()) launch(settle_repeats_, interleaver);
    if (launch.needs_variables()) launch(write_variables_, interleaver);
  }

  TurboRules rules_;
  QueueScratch scratch_;
  // By the block's size.
  std::map<std::uint32_t, Tables> kinds_;
  // Without and with soft output.
  std::array<std::optional<Function>, 2> decoders_;
  cl_program program_ = build_program(
      device_, source_of({"round.cl", "turbo_trellis.cl", "turbo_output.cl"}), "-DLOG_MAP=0");
  Function require_evidence_{device_, program_, "require_evidence"};
  Function settle_repeats_{device_, program_, "settle_turbo_repeats"};
  Function write_variables_{device_, program_, "write_turbo_variables"};
};

}  // namespace

std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const TurboRules& rules) {
  return std::make_unique<TurboBlockKernel>(static_cast<Device&>(device), rules);
}

}  // namespace parifold::opencl
