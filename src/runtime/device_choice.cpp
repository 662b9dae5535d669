#include "runtime/device_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "backends/cpu/cpu.hpp"
#include "backends/cuda/cuda.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/reference/reference.hpp"
#include "core/errors.hpp"
#include "runtime/devices.hpp"
#include "runtime/kernel_list.hpp"
#include "runtime/transfer/gpu_engine.hpp"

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

// `device` is not "auto". An engine on the host takes `plan` over, and a GPU's only reads it.
template <class Plan>
Placement place_on(const std::string& device, Plan& plan, const DecoderOptions& options) {
  if (const auto index = index_in(device, "cuda"))
    return place_on_gpu({true, *index}, plan, options);
  if (const auto index = index_in(device, "opencl"))
    return place_on_gpu({false, *index}, plan, options);
  check_kernel(options, device, work_of(plan));
  return device == "cpu" ? place_on_cpu(std::move(plan), options)
                         : place_on_reference(std::move(plan), options);
}

template <class Plan>
Placement place(const std::string& device, Plan plan, const DecoderOptions& options,
                const Preparation& prepare = {}) {
  const auto ready_on = [&](const std::string& name) {
    Placement placement = place_on(name, plan, options);
    if (prepare) prepare(placement);
    return placement;
  };
  if (device != "auto") return ready_on(device);

  PassedOver passed_over;
  const auto first_that_works = [&] {
    // OpenCL is not even loaded if CUDA serves.
    for (const char* family : {"cuda", "opencl"}) {
      for (const std::string& gpu : gpus_of(family)) {
        try {
          return ready_on(gpu);
        } catch (const DeviceError& error) {
          passed_over.add(gpu, error.what());
        }
      }
    }
    return ready_on("cpu");
  };
  Placement placement = first_that_works();
  placement.warning = passed_over.warning(placement.device);
  return placement;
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

Placement place_job_decoder(bool turbo, const DecoderOptions& options, const Preparation& prepare) {
  check_device_options(options);
  const auto place_blocks = [&](const std::string& device) {
    return turbo ? place(device, make_turbo_rules(options), options, prepare)
                 : place(device, LdpcMethod(options), options, prepare);
  };
  // The fast kernels for blocks have neither.
  const bool flooding = !turbo && options.schedule == Schedule::flooding;
  if (!flooding && options.precision != Precision::f32) return place_blocks(options.device);

  const std::string reason = fmt::format("this code is decoded {} by the reference only",
                                         flooding ? "with flooding" : "in float32");
  if (options.device != "auto" && options.device != "reference") refuse("{}", reason);
  Placement placement = place_blocks("reference");
  if (options.device == "auto") placement.warning = "using the slow reference, as " + reason;
  return placement;
}

Placement place_decoder(const CodeModel& code, const DecoderOptions& options) {
  if (code.as_ldpc() == nullptr) {
    // A card may have too little on-chip memory for a long block.
    return place_job_decoder(code.is_turbo(), options, [&](const Placement& placement) {
      if (placement.accelerator) placement.job_engine->get_ready({}, code.layout()->blocks);
    });
  }
  check_device_options(options);
  return place(options.device, make_ldpc_plan(code.ldpc(), options), options);
}

}  // namespace parifold
