// The CUDA back end of a build that has no CUDA.
#include "backends/cuda/cuda.hpp"
#include "core/errors.hpp"

namespace parifold::cuda {
namespace {

constexpr const char* kReason = "this build was made without the CUDA toolkit";

}  // namespace

std::vector<DeviceInfo> list_devices() {
  return {{.name = "cuda", .description = kReason, .available = false}};
}

int count_cards() { return 0; }
std::string driver_fault() { return {}; }

std::shared_ptr<Accelerator> open_device(int index) {
  fail_device("cuda:{} is not available: {}", index, kReason);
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

}  // namespace parifold::cuda
