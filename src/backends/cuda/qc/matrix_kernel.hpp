#pragma once

#include <memory>

#include "backends/gpu/accelerator.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold::cuda {

// Null if the matrix or the options do not suit the quasi-cyclic kernel.
std::unique_ptr<OneShotKernel> make_qc_kernel(Accelerator& device, const LdpcPlan& plan,
                                              const DecoderOptions& options);

}  // namespace parifold::cuda
