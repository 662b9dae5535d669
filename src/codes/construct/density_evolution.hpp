// Density evolution: what sum-product does on an endless code of an ensemble.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "codes/construct/ensemble.hpp"

namespace parifold {

enum class EvolvedChannel : std::uint8_t { awgn, bsc, erasure };
// What measures the noise of each.
constexpr std::array<const char*, 3> kEvolvedNoises = {"sigma", "crossover", "erasure"};

// The sigma, crossover or erasure probability at which a channel has this capacity.
double noise_at_capacity(EvolvedChannel channel, double capacity);

class DensityEvolution {
 public:
  // `noise` is a sigma, a crossover or an erasure probability. A density has so many `levels`, and
  // the work grows with their square.
  DensityEvolution(EvolvedChannel channel, double noise, std::size_t levels);

  // The flooding iterations after which the variables, but for those of degree 1, are as good as
  // known. It is interpolated between whole numbers, and infinite if it would be above `most`.
  double iterations_for(const Ensemble& ensemble, double most) const;

 private:
  class Algebra;
  std::shared_ptr<const Algebra> algebra_;
};

// The most noise at which the ensemble still decodes.
double threshold_of(const Ensemble& ensemble, EvolvedChannel channel);

}  // namespace parifold
