// The stages of stages/pipeline.h, as OpenCL. A work-group takes one block of a segment. CODE_KIND
// is that of the blocks, so that a kernel has the barriers of only one kind.
#include "backends/opencl/device/batch.cl"
#include "stages/pipeline.h"

#define OPTIONAL_FRAME(batch, array, frame) ((batch)->array ? FRAME_OF(batch, array, frame) : 0)

INLINE struct FrameArrays arrays_of(const BatchView* batch, ulong frame) {
  const struct FrameArrays arrays = {
      input_of(batch, frame),
      OPTIONAL_FRAME(batch, bits, frame),
      (global float*)OPTIONAL_FRAME(batch, soft, frame),
      (global float*)OPTIONAL_FRAME(batch, extrinsic, frame),
      (global struct FrameOutcome*)OPTIONAL_FRAME(batch, outcomes, frame),
      OPTIONAL_FRAME(batch, blocks_ok, frame),
      OPTIONAL_FRAME(batch, osd, frame)};
  return arrays;
}

// The work-groups take every `step`-th block.
#define STAGE_KERNEL(name, Room)                                                              \
  kernel void run_##name(                                                                     \
      BATCH_PARAMETERS, const struct JobFacts job, const struct Segment segment, uint step,   \
      global uchar* memory, global uchar* harq, global const ushort* places,                  \
      global const struct CodeTables* code, global const struct CrcTables* crcs) {            \
    local struct Room room;                                                                   \
    const BatchView batch = BATCH;                                                            \
    const uint number = get_group_id(0) * step;                                               \
    struct Block block = {job,    segment, arrays_of(&batch, number / segment.blocks),        \
                          places, code,    crcs};                                             \
    block.is.kind = CODE_KIND;                                                                \
    locate_block(&block, number, (segment.stages & STAGE(convert_input)) != 0, memory, harq); \
    name(&block, &room);                                                                      \
  }

ALL_STAGES(STAGE_KERNEL)
