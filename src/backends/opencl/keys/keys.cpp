// backends/keys/steps.cl, as OpenCL.
#include <vector>

#include "backends/keys/key_kernels.hpp"
#include "backends/opencl/device/function.hpp"

namespace parifold::opencl {
namespace {

class OpenClKeyKernels : public KeyKernels {
 public:
  explicit OpenClKeyKernels(const OpenClDevice& device) {
    cl_program program = build_program(device, "backends/opencl/keys/keys.cl", "");
#define LOAD_KEY_STEP(number) steps_.emplace_back(device, program, "step_" #number);
    EACH_KEY_STEP(LOAD_KEY_STEP)
  }

  void run(Queue queue, std::uint32_t step, void* arena,
           std::span<const common::KeyFrame> frames) override {
    steps_.at(step).launch(queue, groups_for(step, frames), threads_for(step, frames), arena,
                           static_cast<cl_uint>(frames.size()));
  }

 private:
  std::vector<Function> steps_;
};

}  // namespace

std::unique_ptr<KeyKernels> OpenClDevice::make_key_kernels(ThreadPool& /*threads*/) {
  return std::make_unique<OpenClKeyKernels>(*this);
}

}  // namespace parifold::opencl
