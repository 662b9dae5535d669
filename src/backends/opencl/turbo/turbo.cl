// backends/gpu/turbo/float_decoder.cl, as OpenCL.
#define OUT_OF_LINE
#define make_float2(x, y) (float2)((x), (y))
#define make_uint2(x, y) (uint2)((x), (y))

#include "backends/gpu/turbo/float_decoder.cl"

kernel void decode_turbo_blocks(uint iterations, uint early_stop, float scale,
                                const struct Workspaces workspaces, global uchar* memory,
                                global const ushort* places, global const uint* crc_weights,
                                local float* room) {
  local uint tally[2];
  decode_turbo_block(iterations, early_stop, scale, workspaces, memory, get_group_id(0), places,
                     crc_weights, room, tally);
}
