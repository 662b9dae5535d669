#include "backends/cpu/cpu.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <cstdlib>

#include "backends/host/host_backend.hpp"
#include "backends/reference/reference.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold {
namespace cpu {
namespace {

Objection objection_to_exactness(const KernelRequest& request) {
  const bool is_exact = request.plan.options.precision == Precision::f32;
  return {is_exact ? "it does not support the precision f32" : ""};
}

std::vector<KernelType> kernel_table() {
  return {
      {.name = "circulants-in-lanes",
       .revision = 4,
       .objection =
           [](const KernelRequest& request) { return Objection{request.plan.objection_to_qc()}; },
       .for_matrix = make_qc_kernel,
       .for_ldpc_blocks = make_qc_block_kernel},
      {.name = kFramesInLanes,
       .revision = 4,
       .algorithms = KernelType::Algorithms::all,
       .objection = objection_to_frames_in_lanes,
       .for_matrix = make_frames_in_lanes_kernel},
      {.name = kChecksInLanes,
       .twin = kFramesInLanes,
       .algorithms = KernelType::Algorithms::all,
       .for_matrix = make_checks_in_lanes_kernel},
      {.name = "windows-in-lanes",
       .revision = 3,
       .objection = objection_to_exactness,
       .for_lte_turbo_blocks = make_turbo_kernel},
      {.name = "odds-in-lanes",
       .revision = 2,
       .objection = objection_to_exactness,
       .for_ccsds_turbo_blocks = make_ccsds_turbo_kernel},
      {.name = "scalar",
       .revision = 3,
       .for_lte_turbo_blocks = reference::make_turbo_kernel,
       .for_ccsds_turbo_blocks = reference::make_turbo_kernel},
  };
}

// So that a CPU with AVX-512 can be compared with programs that stop at AVX2.
void limit_instructions() {
  const char* const limit = std::getenv("PARIFOLD_CPU_INSTRUCTIONS");
  if (limit == nullptr) return;
  if (limit != std::string_view("avx2"))
    refuse("PARIFOLD_CPU_INSTRUCTIONS can only be avx2, not '{}'", limit);
  // Better instructions have lower bits.
  hwy::DisableTargets(HWY_AVX2 - 1);
}

class CpuBackend : public HostBackend {
 public:
  CpuBackend() : HostBackend("cpu", kernel_table()) { limit_instructions(); }

  std::vector<DeviceInfo> list_devices() const override {
    return {{.name = "cpu",
             .description = fmt::format("{}, {} threads", instruction_set(), usable_cores())}};
  }
  std::vector<int> automatic_devices() const override { return {0}; }
};

}  // namespace
}  // namespace cpu

const Backend& cpu_backend() {
  static const cpu::CpuBackend backend;
  return backend;
}

}  // namespace parifold
