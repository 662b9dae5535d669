// stages/symbols/, as OpenCL.
#include "stages/symbols/demapping.h"
#include "stages/symbols/signal_level.h"

// A Demapping. Each array is a whole buffer, and the bytes to skip in it.
#define DEMAP_PARAMETERS                                                                     \
  const struct DemapFacts facts, uint frames, global const uchar *symbols, ulong symbols_at, \
      global const uchar *variances, ulong variances_at, global const uchar *candidates,     \
      ulong candidates_at, global uchar *levels, ulong levels_at, global uchar *llrs,        \
      ulong llrs_at
#define FRAME_NUMBERED(number)                                                               \
  {symbols + symbols_at + (number) * facts.symbols * 2 * whole_bytes_of(facts.encoding),     \
   (global const float*)(variances + variances_at) + (number) * variances_in_a_frame(facts), \
   (global const struct SignalPoint*)(candidates + candidates_at)}
#define LEVEL_NUMBERED(number) ((global struct SignalLevel*)(levels + levels_at))[number]

// A work-group takes a frame.
kernel void find_levels(DEMAP_PARAMETERS) {
  local struct LevelRoom room;
  const struct SymbolFrame frame = FRAME_NUMBERED(get_group_id(0));
  const struct SignalLevel level = find_signal_level(&facts, &frame, &room);
  IN_FIRST_THREAD { LEVEL_NUMBERED(get_group_id(0)) = level; }
}

// A work-item takes a symbol.
kernel void demap(DEMAP_PARAMETERS) {
  const size_t number = (uint)get_global_id(0) / facts.symbols;
  if (number >= frames) return;
  const struct SymbolFrame frame = FRAME_NUMBERED(number);
  demap_symbols(&facts, &frame, LEVEL_NUMBERED(number), (uint)get_global_id(0) % facts.symbols,
                (global float*)(llrs + llrs_at) + number * facts.sent);
}
