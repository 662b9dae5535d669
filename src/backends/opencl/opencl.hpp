// OpenCL's kernels, as its table has them.
#pragma once

#include "backends/backend.hpp"
#include "backends/opencl/device/device.hpp"

namespace parifold::opencl {

inline OpenClDevice& device_of(const KernelRequest& request) {
  return static_cast<OpenClDevice&>(request.device);
}

std::unique_ptr<StageRunner> make_stages(const KernelRequest& request);

Objection objection_to_qc(const KernelRequest& request);
std::unique_ptr<MatrixKernel> make_qc_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_qc_block_kernel(const KernelRequest& request);

std::unique_ptr<MatrixKernel> make_streamed_kernel(const KernelRequest& request);

std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_ccsds_turbo_kernel(const KernelRequest& request);

}  // namespace parifold::opencl
