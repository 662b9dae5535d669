// The scale of each frame of a batch. Within a kernel that decodes, the fit's barriers would make
// PoCL take minutes to build it.
#include "backends/opencl/device/batch.cl"

// A work-group takes a frame.
kernel void fit_scales(BATCH_PARAMETERS, global float2* scales) {
  const BatchView batch = BATCH;
  local struct Fit fit;
  const float2 scale = scale_of_frame(&batch, get_group_id(0), &fit);
  if (get_local_id(0) == 0) scales[get_group_id(0)] = scale;
}
