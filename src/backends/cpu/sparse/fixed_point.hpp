// The 16-bit format of the CPU's LDPC kernels, and of CUDA's Relay-BP.
#pragma once

#include <cstdint>
#include <type_traits>

#include "plan/ldpc/ldpc_types.hpp"

namespace parifold::cpu {

// A step is 2^-7 in units of log2, so posteriors saturate at an LLR of 177.
constexpr float kStepsPerLog2 = 128;
template <class T>
constexpr float kUnitsPerNat = std::is_integral_v<T> ? kLog2E * kStepsPerLog2 : kLog2E;
// An LLR of 22. It takes 8 such messages to outweigh a saturated posterior.
constexpr std::int16_t kLargestMessage = 4095;
// Inside a check, magnitudes have this many more bits below the point.
constexpr int kGuardBits = 4;
// Where the correction of a box-plus reaches zero, with guard bits: an LLR of 5.5.
constexpr std::uint16_t kCorrectionReach = 16384;
// ADAPTIVE_REACH in steps, which is also a weakness of 1.
constexpr std::int16_t kAdaptiveReach = 1108;
// Adaptive min-sum's factor counts in these parts.
constexpr std::int16_t kWholeFactor = 2048;

}  // namespace parifold::cpu
