// The host's part of the kernel for the CCSDS turbo code, on CUDA and OpenCL.
#pragma once

#include <map>

#include "backends/allocations.hpp"
#include "backends/kernel.hpp"
#include "plan/turbo/ccsds_plan.hpp"

namespace parifold {

class CcsdsTurboKernel : public StagedKernel {
 public:
  BlockGroup group_for(const CodeBlock& block, bool soft) final;

 protected:
  struct CcsdsLaunch {
    common::CcsdsWindows cut;
    common::CcsdsRules rules;
    Workspaces workspaces;
    std::uint8_t* memory;
    const std::uint16_t* sources;
  };

  // A thread takes `lanes` windows, in one word for each value.
  CcsdsTurboKernel(const Plan& plan, Device& device, std::unique_ptr<StageRunner> stages,
                   std::uint32_t lanes)
      : StagedKernel(plan, std::move(stages)),
        rules_(make_turbo_rules(plan)),
        lanes_(lanes),
        memory_(device) {}

  // Launches a group for each block.
  virtual void launch_decoder(Queue queue, const CcsdsLaunch& launch) = 0;

  TurboRules rules_;
  std::uint32_t lanes_;

 private:
  void decode(Queue queue, const Round& round) final;

  Allocations memory_;
  // The `sources` on the device, by the block's variables and size, and the windows by those.
  std::map<std::pair<std::uint32_t, std::uint32_t>, const std::uint16_t*> sources_;
  std::map<const void*, common::CcsdsWindows> cuts_;
};

}  // namespace parifold
