#include "plan/turbo/turbo_rules.hpp"

#include "core/errors.hpp"
#include "plan/iterations.hpp"
#include "plan/plan.hpp"

namespace parifold {

TurboRules make_turbo_rules(const Plan& plan) { return make_turbo_rules(plan.options, plan.kind); }

TurboRules make_turbo_rules(const DecoderOptions& options, CodeKind kind) {
  constexpr int kDefaultIterations = 8;
  constexpr float kMaxLogScale = 0.75F;
  if (options.algorithm == Algorithm::sum_product || options.algorithm == Algorithm::min_sum ||
      options.algorithm == Algorithm::adaptive_min_sum || options.algorithm == Algorithm::relay) {
    refuse("a turbo code is decoded by max-log-map or log-map");
  }
  if (options.offset || options.schedule == Schedule::flooding) {
    refuse("a turbo decoder has no offset and no schedule");
  }
  if (options.osd || options.relay_seed != 0)
    refuse("OSD and a relay seed apply only to LDPC codes");
  const bool is_ccsds = kind == CodeKind::ccsds_turbo_blocks;
  const bool log_map = options.algorithm == Algorithm::automatic
                           ? is_ccsds
                           : options.algorithm == Algorithm::log_map;
  return {.log_map = log_map,
          .early_stop = options.early_stop,
          .iterations = iterations_of(options, kDefaultIterations),
          .scale = in_range("the scale", options.scale.value_or(log_map ? 1 : kMaxLogScale), 0.01F,
                            1.0F),
          .is_ccsds = is_ccsds};
}

}  // namespace parifold
