// Decodes the CCSDS turbo block of a workspace, in any arithmetic.
#include "backends/gpu/turbo/ccsds_sizes.h"

#define BUNDLE (GPU_BUNDLE_THREADS * LANES)
#define MOST_SUBWINDOWS GPU_SUBWINDOWS
#ifndef FOR_EACH_PAIR
#define FOR_EACH_PAIR UNROLLED
#endif
#define IS_LONE_THREAD 0
#define PASS COMMON
#include "backends/ccsds_turbo/decoder.cl"

// NOLINTBEGIN(modernize-*): this text is C.
// The whole group calls this. Only 16-bit values fit on the chip, at `exchanged`.
COMMON void decode_ccsds_workspace(const struct CcsdsWindows cut, const struct CcsdsRules rules,
                                   const struct Workspaces workspaces, GLOBAL uchar* memory,
                                   uint number, GLOBAL const ushort* sources,
                                   GLOBAL StoredLevel* exchanged, bool is_lean, bool max_log,
                                   LOCAL Doubts* doubts) {
  GLOBAL uchar* const workspace = workspace_at(memory, workspaces, number);
  GLOBAL struct BlockState* const state = state_at(memory, workspaces, number);
  GLOBAL StoredOdds* const edges = (GLOBAL StoredOdds*)(workspace + cut.room_at);
  GLOBAL StoredLevel* const channel = (GLOBAL StoredLevel*)(edges + EDGE_VALUES);
  const CcsdsBlock block = {
      cut,
      sources,
      (GLOBAL const float*)(workspace + workspaces.llrs_at),
      !is_lean && workspaces.soft != 0 ? (GLOBAL float*)(workspace + workspaces.posteriors_at) : 0,
      bits_after(state),
      LANES == 2 ? exchanged : channel + channel_values(cut, workspaces.soft != 0),
      channel,
      edges};
  decode_ccsds_block(&block, rules, is_lean, max_log, doubts);
  IN_FIRST_THREAD {
    state->iterations = doubts->iterations;
    state->unsatisfied = doubts->undecided;
  }
}
// NOLINTEND(modernize-*)
