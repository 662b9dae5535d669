// The kernel for quasi-cyclic codes. plan/qc/qc_types.hpp describes its on-chip memory.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/cuda/device/device.hpp"
#include "plan/round.hpp"
#include "plan/qc/qc_plan.hpp"

namespace parifold::cuda {

// Frames of one code, which the teams of a launch share out.
struct TeamCall {
  TeamTables tables;
  Batch batch;
  // Unless there is a CRC, a frame is done when these first rows hold.
  std::uint32_t tested_rows = 0;

  // For blocks in slots, which have these in place of outcomes. Their first k variables end in the
  // CRC.
  FrameArray<SlotState> states;
  std::uint32_t k = 0;
  // Null without one. The remainders of falling powers of x, for at least k bits.
  const std::uint32_t* crc_weights = nullptr;
};

// Device memory for messages that do not fit on the chip. A warp takes a page while it runs, so
// launches may overlap, and the pages in use stay in the cache.
struct MessagePages {
  std::byte* memory = nullptr;
  std::uint32_t* taken = nullptr;
  std::uint32_t page_bytes = 0;
  std::uint32_t per_multiprocessor = 0;
  std::uint32_t count = 0;
};

struct TeamLaunch {
  // The teams take turns at its frames until all are done. If there are groups, each team instead
  // makes a call from one of them, and takes one turn.
  TeamCall call;
  const BlockGroup* groups = nullptr;
  std::uint32_t group_count = 0;
  std::uint32_t first_team = 0;
  MessagePages pages = {};
};

// For the kernel's own shared variables.
constexpr std::size_t kTeamOwnBytes = 3072;

// The __global__ function, which takes a TeamLaunch. It leaves out the groups of other walks.
const void* listed_team_function(Walk walk, bool min_sum);
const void* shaped_team_function(Walk walk);

// Keeps what the launches of one algorithm need on the active device.
class TeamLauncher {
 public:
  TeamLauncher(Accelerator& device, bool min_sum);

  // The most that a team can have.
  static std::size_t chip_bytes();
  // Of the whole device.
  std::size_t resident_teams(const TeamLayout& layout) const;

  TeamTables upload(const TeamPlan& plan, const LdpcRules& rules);
  // Of `layout`, it takes the walk, the threads and the bytes.
  void launch(Queue queue, const TeamLayout& layout, std::size_t teams, TeamLaunch launch) const;

 private:
  const void* function_for(Walk walk) const;
  void make_pages(std::uint32_t page_bytes);

  bool min_sum_;
  Allocations memory_;
  MessagePages pages_;
};

}  // namespace parifold::cuda
