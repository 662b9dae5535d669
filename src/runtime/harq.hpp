#pragma once

#include "backends/gpu/accelerator.hpp"
#include "codes/code_model.hpp"
#include "parifold/harq_buffer.hpp"
#include "plan/harq_state.hpp"

namespace parifold {

struct HarqAccess {
  static HarqState& state(HarqBuffer& buffer) { return *buffer.state_; }
  static const HarqState& state(const HarqBuffer& buffer) { return *buffer.state_; }
};

// Refuses a transmission that does not belong with those in the buffer.
void check_harq(const HarqState& harq, const CodeModel& code, std::size_t frames);

// Brings the buffer's sums to the scale of the job's input, if they are known to have another.
void match_harq_scale(const BlockJob& job, Accelerator* device);

}  // namespace parifold
