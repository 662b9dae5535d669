// What a back end gives the runtime. A CPU back end gives an Engine. A GPU back end gives an
// Accelerator and kernels, and the runtime does the batching and the transfers.
#pragma once

#include <cstddef>
#include <string>

#include "plan/batch.hpp"

namespace parifold {

// Decodes batches of one plan.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual void decode(const Batch& batch) = 0;
  // The kernel that large batches use.
  virtual std::string kernel() const = 0;
  // How many frames it can work on at a time.
  virtual std::size_t frames_in_flight() const = 0;
};

}  // namespace parifold
