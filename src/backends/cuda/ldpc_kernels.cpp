#include "backends/cuda/cuda.hpp"
#include "backends/cuda/on_chip.hpp"
#include "backends/cuda/streamed.hpp"
#include "core/errors.hpp"

namespace parifold::cuda {

// The two kernels round differently, so the choice depends on the code and never on a batch.
AnyKernel make_kernel(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options) {
  const bool fits = fits_on_chip(plan);
  if (options.kernel == kOnChip && !fits) {
    refuse("{} variables and {} edges are too many for the on-chip kernel", plan.n, plan.edges);
  }
  if (fits && options.kernel != kStreamed) return make_on_chip_kernel(device, plan, options);
  return make_streamed_kernel(device, plan, options);
}

}  // namespace parifold::cuda
