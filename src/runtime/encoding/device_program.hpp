#pragma once

#include "backends/allocations.hpp"
#include "backends/gpu/frames/frame_kernels.hpp"
#include "runtime/encoding/xor_program.hpp"

namespace parifold {

// A program of sums in a GPU's memory. The device must be active.
class DeviceProgram {
 public:
  DeviceProgram(Device& device, const XorProgram& program)
      : tables_(device),
        slices_(static_cast<std::uint32_t>(program.slices())),
        terms_(tables_.upload(program.terms())) {
    std::vector<common::XorRow> rows;
    for (const auto& stage : program.stages()) {
      stage_rows_.push_back(static_cast<std::uint32_t>(stage.size()));
      rows.insert(rows.end(), stage.begin(), stage.end());
    }
    rows_ = tables_.upload(rows);
  }

  // Of each group of frames.
  std::uint32_t slices() const { return slices_; }
  // The list stays for as long as the program.
  std::span<const Slice> upload(const Slices& list) { return {tables_.upload(list), list.size()}; }

  // From the input slices of the facts' frames to all the others.
  void run(FrameKernels& kernels, Queue queue, common::LaunchFacts facts,
           std::uint32_t* slices) const {
    facts.first = 0;
    for (const std::uint32_t rows : stage_rows_) {
      kernels.launch(queue, FrameStep::add_up, facts, rows, 1, GROUP_FRAMES,
                     {slices, rows_, terms_});
      facts.first += rows;
    }
  }

 private:
  Allocations tables_;
  std::uint32_t slices_;
  const Slice* terms_;
  const common::XorRow* rows_ = nullptr;
  std::vector<std::uint32_t> stage_rows_;
};

}  // namespace parifold
