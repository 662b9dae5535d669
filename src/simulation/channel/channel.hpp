#pragma once

#include "backends/gpu/frames/channel_math.h"
#include "core/option_names.hpp"
#include "parifold/simulation.hpp"
#include "simulation/channel/symbol_channel.hpp"

namespace parifold {

// The same channel in its one form for this code: it has a `constellation` only if `modulation`
// cannot name that, and `modulation` is automatic only then.
Channel resolved(Channel channel, const Code& code);

// It refuses any but 1, 2, 4 and 8.
Fading rotations_in(int dimensions);

// Of a channel that is resolved.
std::string modulation_name(const Channel& channel);

class ChannelModel {
 public:
  // Throws if the noise is out of range.
  ChannelModel(const Channel& channel, const Code& code);

  // In bits for each bit sent, for a decoder that is given each bit's exact LLR.
  double capacity() const;
  // A magnitude that few of the channel's LLRs exceed.
  double large_llr() const;
  const Channel& channel() const { return channel_; }

  // BPSK and QAM up to 256 points have a shortcut from the noise to the LLRs, which `noise_level`
  // describes. All others go through symbols.
  bool needs_symbols() const { return channel_.constellation.has_value(); }
  const common::NoiseLevel& noise_level() const { return level_; }
  // Throws unless the noise is Gaussian.
  const SymbolChannel& symbols() const;

 private:
  Channel channel_;
  common::NoiseLevel level_{};
  std::optional<SymbolChannel> symbols_;
};

}  // namespace parifold
