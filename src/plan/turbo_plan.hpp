#pragma once

#include <cstdint>

#include "parifold/decoder_options.hpp"
#include "plan/block_job.hpp"

namespace parifold {

// Iterations count from 1.
struct TurboRules {
  bool log_map = false;
  bool early_stop = true;
  std::uint32_t iterations = 0;
  // Of the extrinsic LLRs that one constituent decoder gives the other.
  float scale = 1;

  PARIFOLD_PORTABLE bool tests(std::uint32_t iteration) const {
    return early_stop || iteration == iterations;
  }
  PARIFOLD_PORTABLE bool stops(std::uint32_t iteration, const Verdict& verdict) const {
    return iteration == iterations || (early_stop && verdict.settled);
  }
};

TurboRules make_turbo_rules(const DecoderOptions& options);

}  // namespace parifold
