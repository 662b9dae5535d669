// backends/gpu/turbo/ccsds_floats.cl, as OpenCL.
#include "backends/gpu/turbo/ccsds_floats.cl"

kernel void decode_ccsds_blocks(const struct CcsdsWindows cut, const struct CcsdsRules rules,
                                const struct Workspaces workspaces, global uchar* memory,
                                global const ushort* sources) {
  local Doubts doubts;
  // As a constant, this leaves only the code's own passes to be compiled.
  struct CcsdsWindows own = cut;
  own.parities = PARITIES;
  decode_ccsds_workspace(own, rules, workspaces, memory, get_group_id(0), sources, 0, IS_LEAN,
                         MAX_LOG, &doubts);
}
