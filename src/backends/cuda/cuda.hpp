// The CUDA back end, as the runtime sees it. A build without CUDA links absent.cpp instead.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/gpu/accelerator.hpp"
#include "backends/gpu/kernel_names.hpp"
#include "parifold/devices.hpp"
#include "plan/ldpc/ldpc_plan.hpp"
#include "plan/turbo/turbo_rules.hpp"

namespace parifold::cuda {

// Each card or, if there is none, one entry that says why.
std::vector<DeviceInfo> list_devices();
int count_cards();
// Why an installed driver gives no card. Empty if it does, or if there is no driver or no card.
std::string driver_fault();

std::shared_ptr<Accelerator> open_device(int index);

// `device` is from `open_device`, is active, and outlives the kernel.
AnyKernel make_kernel(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options);
std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const TurboRules& rules);
std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const LdpcMethod& method);

}  // namespace parifold::cuda
