// The CCSDS turbo decoder in float32, for both CUDA and OpenCL. A work-item takes one window.
#include "plan/segment.h"

// NOLINTBEGIN(modernize-*): this text is C.
#define LANES 1
#define OCTAVE 4096
#define ZERO_LEVEL 0
typedef int Levels;
typedef int StoredLevel;
typedef float Odds;
typedef float StoredOdds;

COMMON Levels unit_level(void) { return 0; }
COMMON Odds odds_of(Levels level) { return native_exp2((float)level * (1.0f / OCTAVE)); }
COMMON Levels level_of(Odds odds) { return (int)rint(native_log2(fmax(odds, 1e-37f)) * OCTAVE); }
COMMON Odds all_odds(float odds) { return odds; }
COMMON StoredOdds stored_odds(float odds) { return odds; }
COMMON Odds larger_odds(Odds a, Odds b) { return fmax(a, b); }
COMMON Odds multiply_add(Odds a, Odds b, Odds c) { return fma(a, b, c); }
COMMON Levels load_levels(GLOBAL const StoredLevel* from) { return *from; }
COMMON Levels without_bias(Levels levels) { return levels; }
COMMON void store_levels(Levels levels, GLOBAL StoredLevel* to) { *to = levels; }
COMMON Odds load_odds(GLOBAL const StoredOdds* from) { return *from; }
COMMON void store_odds(Odds odds, GLOBAL StoredOdds* to) { *to = odds; }
// NOLINTEND(modernize-*)

#include "backends/gpu/turbo/ccsds_workspace.cl"
