// The kernel for a code of any size. Frames lie interleaved in device memory, one in each lane.
#pragma once

#include "backends/opencl/device/device.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold::opencl {

std::unique_ptr<LaneKernel> make_streamed_kernel(Device& device, const LdpcPlan& plan,
                                                 const DecoderOptions& options);

}  // namespace parifold::opencl
