// The host's part of the turbo kernel in float32, whose text serves CUDA and OpenCL.
#pragma once

#include <cstdint>
#include <map>

#include "backends/gpu/crc_weights.hpp"
#include "backends/kernel.hpp"

namespace parifold {

class FloatTurboKernel : public StagedKernel {
 public:
  BlockGroup group_for(const CodeBlock& block, bool soft) override;

 protected:
  FloatTurboKernel(const Plan& plan, Device& device, std::unique_ptr<StageRunner> stages)
      : StagedKernel(plan, std::move(stages)), rules_(make_turbo_rules(plan)), memory_(device) {}

  // The shared memory of a group of `threads`.
  static std::size_t local_bytes(std::size_t windows, std::size_t threads);

  // Launches a group for each block, with at least a thread for each window.
  virtual void launch_decoder(Queue queue, const BlockGroup& group, std::uint8_t* memory,
                              const std::uint32_t* crc_weights) = 0;

  TurboRules rules_;

 private:
  void decode(Queue queue, const Round& round) final;

  Allocations memory_;
  CrcWeights crc_weights_{memory_};
  // Each size of block's `places` of float_decoder.cl.
  std::map<std::uint32_t, const std::uint16_t*> places_;
};

}  // namespace parifold
