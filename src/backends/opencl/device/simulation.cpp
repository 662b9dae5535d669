// backends/gpu/simulation/simulation_kernels.cl, as OpenCL.
#include <vector>

#include "backends/gpu/simulation/simulation_kernels.hpp"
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

class OpenClSimulationKernels : public SimulationKernels {
 public:
  explicit OpenClSimulationKernels(const OpenClDevice& device) {
    cl_program program = build_program(device, "backends/gpu/simulation/simulation_kernels.cl",
                                       exact_rounding(device));
    for (const char* const name :
         {"draw_words", "add_up", "pack_bits", "score_frames", "receive_bits", "receive_qam"})
      functions_.emplace_back(device, program, name);
  }

  void launch(Queue queue, SimulationStep step, std::size_t items,
              const common::SimulationFacts& facts, std::span<const void* const> buffers) override {
    functions_[static_cast<std::size_t>(step)].launch_items(queue, items, facts, buffers);
  }

 private:
  std::vector<Function> functions_;
};

}  // namespace

std::unique_ptr<SimulationKernels> OpenClDevice::make_simulation_kernels() {
  return std::make_unique<OpenClSimulationKernels>(*this);
}

}  // namespace parifold::opencl
