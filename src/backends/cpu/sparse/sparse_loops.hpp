#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold::cpu {

constexpr std::size_t kMostVectorBytes = 64;
constexpr std::size_t kMostLanes = 32;
// Vectors of checks that are updated together, so that their chains of dependence overlap.
constexpr std::size_t kVectorsAtOnce = 4;

using LaneCounts = std::array<std::uint32_t, kMostLanes>;

// With frames in the lanes, each variable and edge has a whole vector, and `syndromes` has a mask
// of lanes for each check. With checks in the lanes, each has one value, and `syndromes` has a mask
// of members for each group. A vector can be loaded at any element of any array.
template <class T>
struct LaneState {
  T* posteriors;
  T* messages;
  // For flooding and Relay-BP only.
  T* priors;
  // For Relay-BP only: what stands for the priors in the posteriors, and the memory strengths.
  T* biases;
  T* strengths;
  std::uint32_t* syndromes;
  // 2 * kVectorsAtOnce vectors for each edge of a check.
  T* scratch;
  // The values that one group links to.
  T* gathered;
  // Lanes whose messages are to be read as zero, because they start a frame or a leg.
  std::uint32_t fresh;
};

template <class T>
struct LayoutKernels {
  void (*iterate)(const LdpcPlan& plan, const LaneState<T>& state);
  // The unsatisfied checks of the frames in `wanted`, a mask of frames. For those that are not also
  // in `exact`, it may stop counting at one.
  LaneCounts (*count_unsatisfied)(const LdpcPlan& plan, const LaneState<T>& state,
                                  std::uint32_t wanted, std::uint32_t exact);
};

// T is int16_t or float.
template <class T>
struct LdpcKernels {
  std::size_t lanes;
  LayoutKernels<T> frames_in_lanes;
  LayoutKernels<T> checks_in_lanes;
  // Relay-BP's step before each iteration, on the first `count` values of either layout. The lanes
  // of `in_first_leg` ignore their strengths. Those that are also fresh start from their priors.
  void (*remember)(const LaneState<T>& state, std::size_t count, std::uint32_t in_first_leg);
};

struct TargetKernels {
  const char* instruction_set;
  LdpcKernels<std::int16_t> fixed_point;
  LdpcKernels<float> floating_point;
};

// For the best instructions that this CPU has.
TargetKernels ldpc_kernels();

}  // namespace parifold::cpu
