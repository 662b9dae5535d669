#pragma once

#include <algorithm>
#include <cstdint>

#include "codes/frame_layout.hpp"
#include "parifold/decoder_options.hpp"
#include "plan/scale_needs.hpp"
#include "plan/verdict.hpp"

namespace parifold {

// Iterations count from 1.
struct TurboRules {
  bool log_map = false;
  bool early_stop = true;
  std::uint32_t iterations = 0;
  // Multiplies the extrinsic LLRs that one constituent decoder gives the other.
  float scale = 1;
  bool is_ccsds = false;

  // With a call's own limit, unless that is 0.
  PARIFOLD_PORTABLE TurboRules limited_to(std::uint32_t most) const {
    return {log_map, early_stop, most != 0 ? most : iterations, scale, is_ccsds};
  }

  ScaleNeeds scale_needs() const {
    if (is_ccsds) return {log_map ? ScaleUse::near_capacity : ScaleUse::none};
    return {log_map ? ScaleUse::true_llrs : ScaleUse::none, iterations};
  }

  // Whether the block, which has no CRC to test it, could settle on noise. Max-log-MAP has not been
  // seen to do so with this many values to spare. A CCSDS block is judged by its posteriors
  // instead.
  bool may_settle_on_noise(const CodeBlock& block) const {
    constexpr std::uint32_t kEnoughRedundancy = 1000;
    return !is_ccsds && block.crc == Crc::none &&
           (log_map || std::min(block.sent, block.variables) < block.k + kEnoughRedundancy);
  }

  PARIFOLD_PORTABLE bool tests(std::uint32_t iteration) const {
    return early_stop || iteration == iterations;
  }
  PARIFOLD_PORTABLE bool stops(std::uint32_t iteration, const Verdict& verdict) const {
    return iteration == iterations || (early_stop && verdict.settled);
  }
};

class Plan;

TurboRules make_turbo_rules(const DecoderOptions& options, CodeKind kind);
TurboRules make_turbo_rules(const Plan& plan);

}  // namespace parifold
