#pragma once

#include "parifold/simulation.hpp"
#include "simulation/noise.hpp"

namespace parifold {

class ChannelModel {
 public:
  // Throws if the noise is out of range.
  ChannelModel(const Channel& channel, const Code& code);

  // In bits for each bit sent.
  double capacity() const;
  // An LLR that few exceed.
  double large_llr() const;
  NoiseLevel noise_level() const;

 private:
  Noise noise_;
  // Sigma, or a probability.
  double level_;
  // The LLR of a 0 that meets no noise.
  float clean_llr_;
};

}  // namespace parifold
