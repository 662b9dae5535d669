#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "plan/ldpc/ldpc_plan.hpp"
#include "plan/turbo/turbo_rules.hpp"

namespace parifold::reference {

constexpr const char* kKernel = "scalar";

// Plain float32 belief propagation, which defines what the other kernels must do.
std::unique_ptr<Engine> make_engine(LdpcPlan plan, const DecoderOptions& options);

// The same for turbo codes: whole blocks, without windows.
std::unique_ptr<JobEngine> make_engine(const LdpcMethod& method, const DecoderOptions& options);
std::unique_ptr<JobEngine> make_engine(const TurboRules& rules, const DecoderOptions& options);

}  // namespace parifold::reference
