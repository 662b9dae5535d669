// One thread's decoder, in each of the two layouts. T is int16_t or float.
#pragma once

#include <hwy/aligned_allocator.h>

#include <optional>
#include <vector>

#include "backends/cpu/sparse/known_bits.hpp"
#include "backends/cpu/sparse/sparse_loops.hpp"
#include "backends/host/host_frame.hpp"
#include "core/thread_pool.hpp"
#include "plan/ldpc/tie_break.hpp"

namespace parifold::cpu {

// Owns what a LaneState points to. `width` is the number of frames.
template <class T>
class LaneMemory {
 public:
  LaneMemory(const LdpcPlan& plan, std::size_t width);
  static std::size_t bytes(const LdpcPlan& plan, std::size_t width);

  LaneState<T> state{};

 private:
  hwy::AlignedFreeUniquePtr<T[]> values_;  // NOLINT(*-avoid-c-arrays)
  std::vector<std::uint32_t> syndromes_;
};

// One frame at a time: the least memory, and the least time for a single frame.
template <class T>
class ChecksInLanesWorker {
 public:
  ChecksInLanesWorker(const LdpcPlan& plan, const LdpcKernels<T>& kernels);
  void decode(const Batch& batch, std::size_t frame);

 private:
  void load_syndrome(const std::uint8_t* syndrome);

  const LdpcPlan& plan_;
  LayoutKernels<T> kernels_;
  LaneMemory<T> memory_;
  HostFrame<T> frame_;
  KnownBits<T> known_{plan_};
};

// A frame in each lane, and so no gathers. A lane takes a new frame as soon as its own is done.
template <class T>
class FramesInLanesWorker {
 public:
  FramesInLanesWorker(const LdpcPlan& plan, const LdpcKernels<T>& kernels);
  void decode(const Batch& batch, WorkQueue& frames);

 private:
  struct Lane {
    std::size_t frame = 0;
    Outcome outcome;
    TieWatch ties = {};
  };

  void refill(const Batch& batch, WorkQueue& frames, std::size_t lane);
  void write_out(const Batch& batch, std::size_t lane);

  const LdpcPlan& plan_;
  LayoutKernels<T> kernels_;
  LaneMemory<T> memory_;
  HostFrame<T> frame_;
  KnownBits<T> known_{plan_};
  std::vector<Lane> lanes_;
  std::uint32_t active_ = 0;
  std::uint32_t with_syndrome_ = 0;
  std::vector<T> llrs_;
};

}  // namespace parifold::cpu
