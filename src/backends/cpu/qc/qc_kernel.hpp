#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold::cpu {

// For a plan that is quasi-cyclic.
std::unique_ptr<Engine> make_qc_engine(LdpcPlan plan, const DecoderOptions& options);

}  // namespace parifold::cpu
