// CUDA's kernels, as its table has them.
#pragma once

#include "backends/backend.hpp"

namespace parifold::cuda {

std::unique_ptr<StageRunner> make_stages();

Objection objection_to_qc(const KernelRequest& request);
std::unique_ptr<MatrixKernel> make_qc_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_qc_block_kernel(const KernelRequest& request);

Objection objection_to_on_chip(const KernelRequest& request);
std::unique_ptr<MatrixKernel> make_on_chip_kernel(const KernelRequest& request);

std::unique_ptr<MatrixKernel> make_streamed_kernel(const KernelRequest& request);

std::unique_ptr<MatrixKernel> make_relay_kernel(const KernelRequest& request);

std::unique_ptr<MatrixKernel> make_osd_kernel(const KernelRequest& request);

std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_ccsds_turbo_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_float_turbo_kernel(const KernelRequest& request);

}  // namespace parifold::cuda
