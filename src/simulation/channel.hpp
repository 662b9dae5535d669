#pragma once

#include <span>

#include "parifold/simulation.hpp"
#include "simulation/random.hpp"

namespace parifold {

class ChannelModel {
 public:
  // Throws if the noise is out of range.
  ChannelModel(const Channel& channel, const Code& code);

  // In bits for each bit sent.
  double capacity() const;
  // An LLR that few exceed.
  double large_llr() const;

  // The LLRs that a receiver gets when the bits at `positions` of the packed `word` are sent.
  void transmit(const FrameRandom& random, const std::uint8_t* word,
                std::span<const std::uint32_t> positions, std::span<float> llrs) const;

 private:
  // Four LLRs for a sent 0.
  std::array<float, 4> llrs_of_zeros(const FrameRandom::Block& random) const;

  Noise noise_;
  // Sigma, or a probability.
  double level_;
  // The LLR of a 0 that meets no noise.
  float clean_llr_;
};

}  // namespace parifold
