#pragma once

#include <array>
#include <utility>

#include "parifold/reconcile.hpp"

namespace parifold::reconcile {

// Each count under the name that Python and the command's report give it.
inline auto named_counts(const ReconcileCounts& counts) {
  return std::to_array<std::pair<const char*, std::uint64_t>>(
      {{"key_bits", counts.key_bits},
       {"leaked_bits", counts.leaked_bits},
       {"round_trips", counts.round_trips},
       {"frames", counts.frames},
       {"dropped_frames", counts.dropped_frames},
       {"raw_values", counts.raw_values},
       {"kept_values", counts.kept_values},
       {"errors", counts.errors},
       {"nans", counts.nans}});
}

// What the command and Python say if every frame is dropped.
constexpr const char* kNoFrameKept =
    "every frame failed, so there is no key; the two parties' data may be unrelated, shifted, "
    "inverted, in another order, or far noisier than given";

}  // namespace parifold::reconcile
