// The OpenCL back end, as the runtime sees it. A build without OpenCL links absent.cpp instead.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backends/gpu/accelerator.hpp"
#include "parifold/devices.hpp"
#include "plan/ldpc/ldpc_plan.hpp"
#include "plan/turbo/turbo_rules.hpp"

namespace parifold::opencl {

// Every device of every platform, GPUs first. If there is none, one entry that says why.
std::vector<DeviceInfo> list_devices();
// The GPUs' places in that list, from the largest GPU to the smallest.
std::vector<int> gpus_by_size();

std::shared_ptr<Accelerator> open_device(int index);

// `device` is from `open_device`, and outlives the kernel.
AnyKernel make_kernel(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options);
std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const TurboRules& rules);
std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const LdpcMethod& method);

}  // namespace parifold::opencl
