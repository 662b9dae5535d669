#pragma once

#include <memory>
#include <string>

#include "backends/backend.hpp"
#include "plan/ldpc/ldpc_plan.hpp"
#include "plan/turbo/turbo_rules.hpp"

namespace parifold::cpu {

// The two agree bit for bit, so each call takes the faster one.
constexpr const char* kFramesInLanes = "frames-in-lanes";
constexpr const char* kChecksInLanes = "checks-in-lanes";

// For quasi-cyclic codes.
constexpr const char* kCirculantsInLanes = "circulants-in-lanes";

// For turbo codes.
constexpr const char* kWindowsInLanes = "windows-in-lanes";

// The SIMD instructions in use, such as "AVX2".
std::string instruction_set();

std::unique_ptr<Engine> make_engine(LdpcPlan plan, const DecoderOptions& options);
std::unique_ptr<JobEngine> make_engine(const LdpcMethod& method, const DecoderOptions& options);
std::unique_ptr<JobEngine> make_engine(const TurboRules& rules, const DecoderOptions& options);

}  // namespace parifold::cpu
