// backends/gpu/frames/simulation_kernels.cl, as OpenCL.
#include <vector>

#include "backends/gpu/frames/frame_kernels.hpp"
#include "backends/opencl/device/function.hpp"

namespace parifold::opencl {
namespace {

// Without this, the noise can differ from the host's in its last bits.
const char* exact_rounding(const OpenClDevice& device) {
  const auto abilities = device_fact<cl_device_fp_config>(device.id(), CL_DEVICE_SINGLE_FP_CONFIG);
  return (abilities & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0
             ? "-cl-fp32-correctly-rounded-divide-sqrt"
             : "";
}

class OpenClFrameKernels : public FrameKernels {
 public:
  explicit OpenClFrameKernels(const OpenClDevice& device) : device_(device) {
    cl_program program =
        build_program(device, "backends/gpu/frames/simulation_kernels.cl", exact_rounding(device));
#define LOAD_KERNEL(name) functions_.emplace_back(device, program, #name);
    FRAME_STEPS(LOAD_KERNEL)
  }

 private:
  void launch_items(Queue queue, FrameStep step, std::size_t items, common::LaunchFacts facts,
                    std::span<const void* const> buffers) override {
    for (std::size_t i = 0; i < std::min(buffers.size(), std::size(facts.offsets)); ++i)
      facts.offsets[i] = device_.place_of(buffers[i]).offset;
    functions_[static_cast<std::size_t>(step)].launch_items(queue, items, facts, buffers);
  }

  const OpenClDevice& device_;
  std::vector<Function> functions_;
};

}  // namespace

std::unique_ptr<FrameKernels> OpenClDevice::make_frame_kernels() {
  return std::make_unique<OpenClFrameKernels>(*this);
}

}  // namespace parifold::opencl
