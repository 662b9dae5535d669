#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "backends/backend.hpp"
#include "runtime/devices.hpp"
#include "runtime/engine.hpp"

namespace parifold {

struct ChosenKernel {
  const KernelType* type = nullptr;
  std::shared_ptr<Kernel> kernel = {};
};

// One of a decoder's devices, the kernels that it has chosen there, and its engine.
class Placement {
 public:
  // The decoder has so many `cards`, which share its threads.
  Placement(DeviceId id, DecoderOptions options, std::size_t cards = 1);

  const DeviceId id;
  const DecoderOptions options;
  const std::shared_ptr<Device> device;
  // As `Decoder::device_warning`.
  std::string warning;

  // Both throw if no kernel takes the code, or the one that the options name does not.
  const ChosenKernel& choose_for_matrix(const Plan& plan);
  const ChosenKernel& choose_for(const CodeBlock& block);
  // A null layout stands for the plain matrix.
  Kernel& kernel_for(const FrameLayout* layout) {
    return *(layout != nullptr ? choose_for(layout->blocks.front()) : for_matrix_).kernel;
  }

  // Makes the kernels and tables for blocks like `samples`, and the memory for calls within
  // `limits`.
  void get_ready(std::span<const CodeBlock> samples, const CallLimits& limits = {});

  const KernelType& choose_type(const Plan& plan);
  Objection objection_of(const KernelType& type, const Plan& plan);
  ThreadPool& threads() { return threads_; }
  Engine& engine() { return engine_; }

 private:
  ThreadPool threads_;
  ChosenKernel for_matrix_;
  // By the block's matrix, which is null for a turbo block.
  std::map<const StandardLdpc*, ChosenKernel> for_blocks_;
  // It is destroyed first, and waits for the kernels' work.
  Engine engine_;
};

// Opens the devices that the options name, and calls `prepare` on each. If either throws a
// DeviceError, "auto" tries the next device.
std::vector<std::unique_ptr<Placement>> place(const DecoderOptions& options,
                                              const std::function<void(Placement&)>& prepare);

}  // namespace parifold
