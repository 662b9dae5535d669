// Rounds of CCSDS turbo blocks.
#include "backends/gpu/turbo/ccsds_turbo.hpp"

#include <fmt/format.h>

#include "backends/opencl/device/function.hpp"
#include "backends/opencl/opencl.hpp"

namespace parifold::opencl {
namespace {

class OpenClCcsdsKernel : public CcsdsTurboKernel {
 public:
  explicit OpenClCcsdsKernel(const KernelRequest& request)
      : CcsdsTurboKernel(request.plan, request.device, make_stages(request), 1),
        device_(device_of(request)) {
    decoder_for(request.plan.block->trellis.parities, false);
  }

  std::size_t frames_in_flight() const override { return 2 * device_.limits().compute_units; }

 private:
  Function& decoder_for(std::uint32_t parities, bool soft) {
    std::optional<Function>& decoder = decoders_[{parities, soft}];
    if (decoder) return *decoder;
    std::string options = fmt::format("-DPARITIES={} -DIS_LEAN={:d} -DMAX_LOG={:d}", parities,
                                      rules_.log_map && !soft, !rules_.log_map);
    // PoCL takes most of a minute to compile the unrolled loops.
    if (!device_.limits().is_gpu) options += " -DFOR_EACH_PAIR=NOT_UNROLLED";
    return decoder.emplace(device_,
                           build_program(device_, "backends/opencl/turbo/ccsds_turbo.cl", options),
                           "decode_ccsds_blocks");
  }

  // A CPU's driver compiles for each size of group, so there it has one.
  void launch_decoder(Queue queue, const CcsdsLaunch& launch) override {
    decoder_for(launch.cut.parities, launch.workspaces.soft != 0)
        .launch(queue, launch.workspaces.count, device_.limits().is_gpu ? launch.cut.windows : 16,
                launch.cut, launch.rules, launch.workspaces, launch.memory, launch.sources);
  }

  OpenClDevice& device_;
  std::map<std::pair<std::uint32_t, bool>, std::optional<Function>> decoders_;
};

}  // namespace

std::unique_ptr<BlockKernel> make_ccsds_turbo_kernel(const KernelRequest& request) {
  return std::make_unique<OpenClCcsdsKernel>(request);
}

}  // namespace parifold::opencl
