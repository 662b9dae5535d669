// The OpenCL back end of a build that has no OpenCL.
#include "backends/opencl/opencl.hpp"
#include "core/errors.hpp"

namespace parifold::opencl {
namespace {

constexpr const char* kReason = "this build was made without the OpenCL headers";

}  // namespace

std::vector<DeviceInfo> list_devices() {
  return {{.name = "opencl", .description = kReason, .available = false}};
}

std::vector<int> gpus_by_size() { return {}; }

std::shared_ptr<Accelerator> open_device(int index) {
  fail_device("opencl:{} is not available: {}", index, kReason);
}

AnyKernel make_kernel(Accelerator& /*device*/, const LdpcPlan& /*plan*/,
                      const DecoderOptions& /*options*/) {
  fail_device("{}", kReason);
}

std::unique_ptr<RoundKernel> make_kernel(Accelerator& /*device*/, const TurboRules& /*rules*/) {
  fail_device("{}", kReason);
}

std::unique_ptr<RoundKernel> make_kernel(Accelerator& /*device*/, const LdpcMethod& /*method*/) {
  fail_device("{}", kReason);
}

}  // namespace parifold::opencl
