// The kernel for a code of any size. Frames lie interleaved in device memory, one in each lane, and
// a thread works on one node of a vector of 8 lanes.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/gpu/streamed_kernel.hpp"
#include "plan/ldpc/chain_types.hpp"
#include "plan/ldpc/ldpc_plan.hpp"
#include "plan/ldpc/tie_break.hpp"

namespace parifold::cuda {

constexpr std::uint32_t kVectorLanes = 8;
// Memory moves the messages of this many vectors at a time. A longer row is whole such lines.
constexpr std::uint32_t kLineVectors = 8;
// One thread block schedules them all.
constexpr std::uint32_t kMostVectors = 1024;
// The shared memory that a block needs for each edge of a wide check.
constexpr std::uint32_t kWideRowBytes = 768;
// That block's warps take the edges in turn.
constexpr std::uint32_t kWideWarps = 4;
// The signs of this many vectors lie together, as one launch writes them at once.
constexpr std::uint32_t kSignVectors = 32;
constexpr std::uint32_t kNoLeaf = ~0U;

// Masks of a vector's lanes.
struct alignas(4) VectorFlags {
  // A check failed, or a decision changed, during this iteration.
  std::uint8_t unsettled;
  std::uint8_t active;
  // In the first iteration: the stored messages are an earlier frame's.
  std::uint8_t fresh;
  // In the last iteration allowed.
  std::uint8_t last;
};

struct LaneRecord {
  std::uint64_t frame;
  FrameScale scale;
  TieWatch ties;
  std::uint32_t iterations;
  std::uint32_t unsatisfied;
  std::uint32_t nans;
  // Of the frame that is being written out.
  std::uint64_t leaving_frame;
  FrameScale leaving_scale;
};

struct Counters {
  std::uint64_t first_unfinished;
  std::uint64_t next_frame;
  std::uint32_t ties;
  // Whether any frame is in its last iteration, or will be searched for a tie after this one.
  std::uint32_t needs_decisions;
  // The frames that are changing lanes.
  std::uint32_t moves;
  // Once frames have moved together, the vectors that are in use at the start of each part of a
  // row. Until then, it is 0.
  std::uint32_t vectors_in_use;
};

// A lane whose turn it is to be searched for a tie.
struct Tie {
  static constexpr std::uint32_t kNoCheck = ~0U;

  std::uint32_t lane;
  // Its group times kGroupSize, plus its member.
  std::uint32_t first_odd_check;
  // The count stops soon after it has passed MOST_ODD_CHECKS.
  std::uint32_t odd_checks;
};

// Masks of the edges that one warp takes of a wide check.
struct alignas(8) WideEdges {
  // The variable is needed again so soon that the cache should keep it.
  std::uint32_t are_kept;
  // No later check of the iteration has it.
  std::uint32_t are_last;
};

// The plan in device memory.
struct StreamedPlan {
  LdpcRules rules;
  // Halves and 8-bit messages, or else floats.
  bool compact;
  std::uint32_t n;
  std::uint32_t m;
  std::uint32_t edges;
  std::uint32_t sent;
  std::uint32_t multiprocessors;
  DeviceNodeTable checks;
  DeviceNodeTable variables;
  // For each row of the matrix, its place among `checks.nodes`.
  const std::uint32_t* check_places;
  const ChainGroup* chains;
  const std::int32_t* sources;
  // Leaves and shared variables that keep their priors: for each group, whether its checks end in
  // such a leaf, and for each variable, the edge that has its message if it is one, or else
  // kNoLeaf.
  const std::uint8_t* ends_in_leaf;
  const std::uint32_t* leaf_edges;
  // Of a check that has its passes in shared memory.
  std::uint32_t widest_degree;
  // kWideWarps for each such check.
  const WideEdges* wide_edges;
  // If all checks are such, a frame is tested on the signs that an iteration leaves. That spares it
  // an iteration in which nothing changes.
  bool tests_signs;
};

struct StreamedState {
  // The length of a row, in each array that is [node][vector].
  std::uint32_t vectors;
  // Lanes past these stay empty.
  std::uint32_t open_lanes;
  void* posteriors;
  // For flooding only.
  void* priors;
  void* messages;
  std::uint8_t* syndromes;
  // If the plan `tests_signs`. See `signs_of`.
  std::uint8_t* signs;

  VectorFlags* flags;
  // For each vector, the lanes whose frames are being written out.
  std::uint8_t* leaving;
  LaneRecord* lanes;
  // [lane][n / 32]: the decisions of those frames, variable 0 in the top bit.
  std::uint32_t* decisions;
  // For each lane, the one whose frame is moving into it.
  std::uint32_t* moves_from;
  Tie* ties;
  Counters* counters;
};

// What one launch updates: some groups of a layer, for some of the vectors.
struct LayerPart {
  Layer layer;
  std::uint32_t first_vector;
  std::uint32_t vectors;
  // Whether it may start before the launch before it has ended.
  bool starts_early;
  // As in StreamedStep.
  bool is_open;
};

cudaError_t prepare_wide_checks(const StreamedPlan& plan);

// The launches of one step, in their order.
void launch_compaction(const StreamedPlan& plan, const StreamedState& state, std::size_t frames,
                       bool has_halves, cudaStream_t stream);
void launch_chains(const StreamedPlan& plan, const StreamedState& state, const LayerPart& part,
                   cudaStream_t stream);
void launch_stars(const StreamedPlan& plan, const StreamedState& state, const LayerPart& part,
                  cudaStream_t stream);
void launch_check_updates(const StreamedPlan& plan, const StreamedState& state,
                          const LayerPart& part, cudaStream_t stream);
void launch_wide_checks(const StreamedPlan& plan, const StreamedState& state, const LayerPart& part,
                        cudaStream_t stream);
void launch_variable_updates(const StreamedPlan& plan, const StreamedState& state,
                             cudaStream_t stream);
void launch_sign_test(const StreamedPlan& plan, const StreamedState& state, bool is_open,
                      cudaStream_t stream);
void launch_final_count(const StreamedPlan& plan, const StreamedState& state, cudaStream_t stream);
void launch_refill(const StreamedPlan& plan, const StreamedState& state, const Batch& batch,
                   const StreamedStep& step, cudaStream_t stream);
void launch_tie_breaks(const StreamedPlan& plan, const StreamedState& state, cudaStream_t stream);

}  // namespace parifold::cuda
