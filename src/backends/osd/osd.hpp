// Ordered-statistics decoding, as a stage for the frames that a kernel has failed on.
#pragma once

#include "backends/backend.hpp"

namespace parifold {

// The batches of the result need outcomes. If `on_device` is null, the request's threads run OSD.
std::unique_ptr<MatrixKernel> with_osd(std::unique_ptr<MatrixKernel> kernel,
                                       std::unique_ptr<MatrixKernel> on_device,
                                       const KernelRequest& request);

// For a StagedKernel whose workspaces have LLRs of this format. The request's threads run it. It is
// null unless the options ask for OSD.
std::unique_ptr<PostProcessor> make_block_osd(const KernelRequest& request,
                                              const InputFormat& format = {});

}  // namespace parifold
