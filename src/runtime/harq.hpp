#pragma once

#include "codes/code_model.hpp"
#include "plan/harq_state.hpp"

namespace parifold {

// Refuses a transmission that does not belong with those in the buffer.
void check_harq(const HarqState& harq, const CodeModel& code, std::size_t frames);

}  // namespace parifold
