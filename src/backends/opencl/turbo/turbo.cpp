// Rounds of turbo blocks.
#include <array>

#include "backends/gpu/turbo/float_turbo.hpp"
#include "backends/opencl/device/function.hpp"
#include "backends/opencl/opencl.hpp"
#include "core/errors.hpp"
#include "plan/turbo/windows.hpp"

namespace parifold::opencl {
namespace {

class OpenClTurboKernel : public FloatTurboKernel {
 public:
  explicit OpenClTurboKernel(const KernelRequest& request)
      : FloatTurboKernel(request.plan, request.device, make_stages(request)),
        device_(device_of(request)),
        is_compact_(request.plan.options.precision == Precision::automatic) {}

  std::size_t frames_in_flight() const override { return 4 * device_.limits().compute_units; }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    group_size(block.k, soft);
    return FloatTurboKernel::group_for(block, soft);
  }

 private:
  Function& decoder_for(bool soft) {
    std::optional<Function>& decoder = decoders_[soft ? 1 : 0];
    if (decoder) return *decoder;
    const std::string options =
        fmt::format("-DLOG_MAP={:d} -DSOFT={:d} -DCOMPACT={:d}", rules_.log_map, soft, is_compact_);
    return decoder.emplace(device_,
                           build_program(device_, "backends/opencl/turbo/turbo.cl", options),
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

  void launch_decoder(Queue queue, const BlockGroup& group, std::uint8_t* memory,
                      const std::uint32_t* crc_weights) override {
    const Workspaces& workspaces = group.workspaces;
    const bool soft = workspaces.soft != 0;
    const std::size_t size = group_size(workspaces.k, soft);
    decoder_for(soft).launch(
        queue, workspaces.count, size, rules_.limited_to(workspaces.iterations).iterations,
        rules_.early_stop ? 1U : 0U, rules_.scale, workspaces, memory, group.tables, crc_weights,
        Local{local_bytes(turbo::windows_of(workspaces.k), size)});
  }

  OpenClDevice& device_;
  // Whether the channel's values are kept as halves.
  bool is_compact_;
  // Without and with soft output.
  std::array<std::optional<Function>, 2> decoders_;
};

}  // namespace

std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request) {
  return std::make_unique<OpenClTurboKernel>(request);
}

}  // namespace parifold::opencl
