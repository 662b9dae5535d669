#pragma once

#include "codes/code_model.hpp"
#include "plan/turbo_plan.hpp"

namespace parifold {

// Refuses a transmission that does not belong with those in the buffer.
void check_harq(const HarqState& harq, const CodeModel& code, std::size_t frames);

// Sizes an empty buffer for its first transmission.
void prepare_harq(HarqState& harq, const CodeModel& code, std::size_t frames);

}  // namespace parifold
