// What a back end gives the runtime. A CPU back end gives an Engine. A GPU back end gives an
// Accelerator and kernels, and the runtime does the batching and the transfers.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "plan/job.hpp"

namespace parifold {

class EngineFacts {
 public:
  virtual ~EngineFacts() = default;

  // The kernel that large batches use.
  virtual std::string kernel() const = 0;
  virtual std::string kernel_for(std::size_t /*frames*/) const { return kernel(); }
  // How many frames it can work on at a time.
  virtual std::size_t frames_in_flight() const = 0;
};

// Decodes batches of one LDPC plan.
class Engine : public EngineFacts {
 public:
  virtual void decode(const Batch& batch) = 0;
};

// Decodes any mix of turbo codes, or of LDPC codes that are made of blocks.
class JobEngine : public EngineFacts {
 public:
  virtual void decode(std::span<const BlockJob> jobs) = 0;
  // Makes the memory for calls within `limits`, and the tables for blocks like `samples`.
  virtual void get_ready(const CallLimits& limits, std::span<const CodeBlock> samples) = 0;
};

}  // namespace parifold
