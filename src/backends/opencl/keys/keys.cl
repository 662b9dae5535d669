// backends/keys/steps.cl, as OpenCL.
#include "backends/keys/key_frame.h"
#include "core/group.h"
#include "stages/symbols/elementary.h"
// The steps need the arithmetic.
#include "backends/keys/one_lane.cl"
#include "backends/keys/steps.cl"
// It builds on the steps.
#include "backends/keys/spread.cl"

#define DEFINE_KEY_STEP(number)                                      \
  kernel void step_##number(global uchar* arena, uint frames) {      \
    local struct KeyRoom room;                                       \
    run_gpu_key_step(number, arena, get_group_id(0), frames, &room); \
  }
EACH_KEY_STEP(DEFINE_KEY_STEP)
