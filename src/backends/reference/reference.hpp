// Plain float32 decoding, which defines what the other kernels must do.
#pragma once

#include "backends/backend.hpp"

namespace parifold::reference {

std::unique_ptr<MatrixKernel> make_matrix_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_ldpc_block_kernel(const KernelRequest& request);
// The turbo kernel decodes whole blocks, without windows.
std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request);

}  // namespace parifold::reference
