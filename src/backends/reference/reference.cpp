#include "backends/reference/reference.hpp"

#include "backends/host/host_backend.hpp"

namespace parifold {
namespace {

class ReferenceBackend : public HostBackend {
 public:
  ReferenceBackend()
      : HostBackend("reference", {{.name = "scalar",
                                   .revision = 4,
                                   .algorithms = KernelType::Algorithms::all,
                                   .for_matrix = reference::make_matrix_kernel,
                                   .for_ldpc_blocks = reference::make_ldpc_block_kernel,
                                   .for_lte_turbo_blocks = reference::make_turbo_kernel,
                                   .for_ccsds_turbo_blocks = reference::make_turbo_kernel}}) {}

  std::vector<DeviceInfo> list_devices() const override {
    return {{.name = "reference", .description = "plain float32, to check the others against"}};
  }
  std::string hardware(int /*index*/) const override { return {}; }
};

}  // namespace

const Backend& reference_backend() {
  static const ReferenceBackend backend;
  return backend;
}

}  // namespace parifold
