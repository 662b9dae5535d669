// Gaussian noise on complex symbols of any constellation, which the decoder's demapper then takes.
#pragma once

#include <vector>

#include "plan/demapping.hpp"
#include "simulation/channel/random.hpp"

namespace parifold {

// A frame as a receiver that knows the fading has it: each symbol is divided by its gain.
struct ReceivedSymbols {
  std::vector<std::complex<float>> symbols;
  std::vector<float> variances;
};

class SymbolChannel {
 public:
  // `sigma` is the noise's deviation on each axis.
  SymbolChannel(Constellation constellation, double sigma, const Channel& channel);

  const Constellation& constellation() const { return constellation_; }
  // Its `spread` is the deviation.
  const common::NoiseLevel& noise_level() const { return level_; }
  double variance() const { return 2.0 * level_.spread * level_.spread; }
  // For exact knowledge of the gain, and of each symbol's variance.
  common::DemapFacts demap_facts(std::size_t sent) const;

  void receive(const FrameRandom& random, const std::uint8_t* bits, std::size_t sent,
               ReceivedSymbols& received) const;
  void demap(const ReceivedSymbols& received, std::span<float> llrs) const;

  // The exact LLRs of a fixed run of random bits, each with the sign that it would have for a 0.
  std::vector<float> sample_of_llrs() const;

 private:
  Constellation constellation_;
  common::NoiseLevel level_{};
};

}  // namespace parifold
