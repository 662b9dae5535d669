#pragma once

#include "backends/gpu/frames/channel_math.h"
#include "core/option_names.hpp"
#include "parifold/simulation.hpp"

namespace parifold {

class ChannelModel {
 public:
  // Throws if the noise is out of range.
  ChannelModel(const Channel& channel, const Code& code);

  // In bits for each bit sent, for a decoder that is given each bit's exact LLR.
  double capacity() const;
  // A magnitude that few of the channel's LLRs exceed.
  double large_llr() const;
  const Channel& channel() const { return channel_; }
  const common::NoiseLevel& noise_level() const { return level_; }

 private:
  Channel channel_;
  common::NoiseLevel level_;
};

}  // namespace parifold
