#include "backends/backend.hpp"

#include <array>

#include "core/errors.hpp"

namespace parifold {
namespace {

// Stands in for a back end that the build left out.
class AbsentBackend : public Backend {
 public:
  AbsentBackend(std::string_view name, std::string reason)
      : Backend(name, {}), reason_(std::move(reason)) {}

  std::vector<DeviceInfo> list_devices() const override {
    return {{.name = std::string(name), .description = reason_, .available = false}};
  }
  std::shared_ptr<Device> open_device(int index) const override {
    fail_device("{}:{} is not available: {}", name, index, reason_);
  }
  std::unique_ptr<StageRunner> make_stages(const KernelRequest& /*request*/) const override {
    return nullptr;
  }

 private:
  std::string reason_;
};

}  // namespace

#ifndef PARIFOLD_HAS_CUDA
const Backend& cuda_backend() {
  static const AbsentBackend backend("cuda", "this build was made without the CUDA toolkit");
  return backend;
}
#endif

#ifndef PARIFOLD_HAS_OPENCL
const Backend& opencl_backend() {
  static const AbsentBackend backend("opencl", "this build was made without the OpenCL headers");
  return backend;
}
#endif

std::span<const Backend* const> backends() {
  static const std::array all = {&cuda_backend(), &opencl_backend(), &cpu_backend(),
                                 &reference_backend()};
  return all;
}

std::string Backend::hardware(int index) const {
  const std::string description = list_devices().at(index).description;
  return description.substr(0, description.find(','));
}

Objection KernelType::objection_to(const KernelRequest& request) const {
  if (!takes(request.plan.kind))
    return {for_matrix != nullptr          ? "it takes only LDPC codes"
            : !is_turbo(request.plan.kind) ? "it takes only turbo codes"
                                           : "it takes only another turbo code"};
  if (algorithms == (request.plan.relays() ? Algorithms::all_but_relay : Algorithms::relay))
    return {request.plan.relays() ? "it does not have relay" : "it has only relay"};
  return objection != nullptr ? objection(request) : Objection();
}

}  // namespace parifold
