#pragma once

#include <span>

#include "backends/device.hpp"
#include "backends/gpu/simulation/simulation_types.h"

namespace parifold {

// The kernels of trial_kernels.cl, on one device.
class SimulationKernels {
 public:
  enum class SimulationStep : std::uint8_t {
    draw_words,
    add_up,
    pack_bits,
    score_frames,
    receive_bits,
    receive_qam,
  };

  virtual ~SimulationKernels() = default;

  // Each buffer starts an allocation of device memory.
  virtual void launch(Queue queue, SimulationStep step, std::size_t items,
                      const common::SimulationFacts& facts,
                      std::span<const void* const> buffers) = 0;
};

}  // namespace parifold
