#pragma once

#include <vector>

#include "plan/turbo/ccsds_windows.h"
#include "plan/turbo/turbo_rules.hpp"

namespace parifold::turbo {

// The windows of one of the CCSDS turbo codes, for a decoder that runs `bundle` of them at once.
struct CcsdsPlan {
  CcsdsPlan(const CodeBlock& block, std::uint32_t bundle, std::uint32_t most_subwindows);

  common::CcsdsWindows cut;
  // For each decoder and place, the other decoder's place of the same bit. Past the block's bits,
  // it is the place after the last.
  std::vector<std::uint16_t> sources;
};

common::CcsdsRules ccsds_rules_of(const TurboRules& rules);

}  // namespace parifold::turbo
