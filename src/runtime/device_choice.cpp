#include "runtime/device_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "backends/cpu/cpu.hpp"
#include "backends/cuda/cuda.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/reference/reference.hpp"
#include "core/errors.hpp"
#include "runtime/devices.hpp"
#include "runtime/gpu_engine.hpp"
#include "runtime/kernel_list.hpp"

namespace parifold {
namespace {

constexpr int kMostThreads = 4096;

KernelWork work_of(const LdpcPlan& /*plan*/) { return kMatrices; }
KernelWork work_of(const LdpcMethod& /*method*/) { return kLdpcBlocks; }
KernelWork work_of(const TurboRules& /*rules*/) { return kTurboBlocks; }

void check_kernel(const DecoderOptions& options, std::string_view family, KernelWork work) {
  if (options.kernel == "auto") return;
  std::vector<std::string_view> names;
  for (const ListedKernel& kernel : kKernels) {
    if (kernel.family == family && (kernel.takes & work) != 0) names.push_back(kernel.name);
  }
  if (std::ranges::count(names, options.kernel) == 0)
    refuse("{} has no kernel '{}'; it has {}", family, options.kernel, fmt::join(names, " and "));
}

struct Gpu {
  bool is_cuda;
  int index;

  const char* family() const { return is_cuda ? "cuda" : "opencl"; }
  std::string name() const { return fmt::format("{}:{}", family(), index); }
  std::shared_ptr<Accelerator> open() const {
    return is_cuda ? cuda::open_device(index) : opencl::open_device(index);
  }

  template <class... Arguments>
  auto make_kernel(Accelerator& device, const Arguments&... arguments) const {
    return is_cuda ? cuda::make_kernel(device, arguments...)
                   : opencl::make_kernel(device, arguments...);
  }
};

Placement place_on_gpu(Gpu gpu, const LdpcPlan& plan, const DecoderOptions& options) {
  const auto device = gpu.open();
  check_kernel(options, gpu.family(), work_of(plan));
  const ActiveDevice active(*device);
  return {gpu.name(), device,
          std::visit([&](auto kernel) { return make_gpu_engine(device, std::move(kernel)); },
                     gpu.make_kernel(*device, plan, options))};
}

template <class Rules>
Placement place_on_gpu(Gpu gpu, const Rules& rules, const DecoderOptions& options) {
  const auto device = gpu.open();
  check_kernel(options, gpu.family(), work_of(rules));
  const ActiveDevice active(*device);
  return {gpu.name(), device, nullptr,
          make_gpu_engine(device, gpu.make_kernel(*device, rules), options.frames_in_flight)};
}

Placement place_on_cpu(LdpcPlan plan, const DecoderOptions& options) {
  return {"cpu", nullptr, cpu::make_engine(std::move(plan), options)};
}

template <class Rules>
Placement place_on_cpu(const Rules& rules, const DecoderOptions& options) {
  return {"cpu", nullptr, nullptr, cpu::make_engine(rules, options)};
}

Placement place_on_reference(LdpcPlan plan, const DecoderOptions& options) {
  return {"reference", nullptr, reference::make_engine(std::move(plan), options)};
}

template <class Rules>
Placement place_on_reference(const Rules& rules, const DecoderOptions& options) {
  return {"reference", nullptr, nullptr, reference::make_engine(rules, options)};
}

template <class Plan>
Placement place(const std::string& device, Plan plan, const DecoderOptions& options) {
  if (device == "auto") {
    // OpenCL is not even loaded if CUDA serves.
    for (int turn = 0; turn == 0 || turn <= opencl::count_gpus(); ++turn) {
      try {
        return place_on_gpu({turn == 0, std::max(turn - 1, 0)}, plan, options);
      } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the next is tried.
      }
    }
  }
  if (device == "auto" || device == "cpu") {
    check_kernel(options, "cpu", work_of(plan));
    return place_on_cpu(std::move(plan), options);
  }
  if (device == "reference") {
    check_kernel(options, device, work_of(plan));
    return place_on_reference(std::move(plan), options);
  }
  if (const auto index = index_in(device, "cuda"))
    return place_on_gpu({true, *index}, plan, options);
  return place_on_gpu({false, index_in(device, "opencl").value_or(0)}, plan, options);
}

void check_device_options(const DecoderOptions& options) {
  if (options.threads < 0 || options.threads > kMostThreads) {
    refuse("threads must be from 0 (one for each core) to {}, not {}", kMostThreads,
           options.threads);
  }
  const std::string& name = options.device;
  if (name != "auto" && name != "reference" && name != "cpu" && !index_in(name, "cuda") &&
      !index_in(name, "opencl")) {
    refuse("'{}' is not a device; use auto, reference, cpu, cuda[:N] or opencl[:N]", name);
  }
}

}  // namespace

Placement place_job_decoder(bool turbo, const DecoderOptions& options) {
  check_device_options(options);
  std::string device = options.device;
  // The fast kernels for blocks have neither.
  const bool flooding = !turbo && options.schedule == Schedule::flooding;
  if (flooding || options.precision == Precision::f32) {
    if (device != "auto" && device != "reference")
      refuse("this code is decoded {} by the reference only",
             flooding ? "with flooding" : "in float32");
    device = "reference";
  }
  return turbo ? place(device, make_turbo_rules(options), options)
               : place(device, LdpcMethod(options), options);
}

namespace {

// A card may have too little on-chip memory for a long block.
Placement place_block_decoder(const CodeModel& code, DecoderOptions options) {
  Placement placement = place_job_decoder(code.is_turbo(), options);
  if (!placement.accelerator) return placement;
  try {
    placement.job_engine->get_ready({}, code.layout()->blocks);
    return placement;
  } catch (const DeviceError&) {
    if (options.device != "auto") throw;
    options.device = "cpu";
    return place_job_decoder(code.is_turbo(), options);
  }
}

}  // namespace

Placement place_decoder(const CodeModel& code, const DecoderOptions& options) {
  if (code.as_ldpc() == nullptr) return place_block_decoder(code, options);
  check_device_options(options);
  return place(options.device, make_ldpc_plan(code.ldpc(), options), options);
}

}  // namespace parifold
