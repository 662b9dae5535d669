#include "backends/cuda/cuda.hpp"
#include "backends/cuda/on_chip/on_chip.hpp"
#include "backends/cuda/qc/matrix_kernel.hpp"
#include "backends/cuda/streamed/streamed.hpp"
#include "core/errors.hpp"

namespace parifold::cuda {

// The kernels round differently, so the choice never depends on a batch's size.
AnyKernel make_kernel(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options) {
  if (options.kernel == "auto" || options.kernel == kCirculantsInThreads) {
    if (auto kernel = make_qc_kernel(device, plan, options)) return kernel;
  }
  if (options.kernel == kCirculantsInThreads) {
    refuse(
        "{} takes a quasi-cyclic matrix that fits on the chip and is not shortened, with the "
        "layered schedule and "
        "automatic precision",
        kCirculantsInThreads);
  }
  const bool fits = fits_on_chip(plan);
  if (options.kernel == kOnChip && !fits) {
    refuse("{} variables and {} edges are too many for the on-chip kernel", plan.n, plan.edges);
  }
  if (fits && options.kernel != kStreamed) return make_on_chip_kernel(device, plan, options);
  return make_streamed_kernel(device, plan, options);
}

}  // namespace parifold::cuda
