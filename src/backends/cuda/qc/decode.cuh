// A team takes its frames from input to output.
#pragma once

#include "backends/cuda/qc/workspace.hpp"
#include "backends/cuda/device/round.cuh"
#include "backends/cuda/qc/output.cuh"

namespace parifold::cuda {

__device__ inline void describe_team(const TeamLaunch& launch, TeamState& team) {
  std::uint32_t number = launch.first_team + blockIdx.x;
  if (launch.groups == nullptr) {
    team.call = launch.call;
  } else {
    const BlockGroup& group =
        owner_of(number, launch.groups, launch.group_count, &BlockGroup::first_team);
    team.call = call_for_slots(group);
    number -= group.first_team;
  }
  team.first_frame = std::size_t{number} * team.call.tables.layout.frames;
  team.frames_to_next_turn = launch.groups == nullptr
                                 ? std::size_t{gridDim.x} * team.call.tables.layout.frames
                                 : team.call.batch.frames;
  team.votes = {};
  team.first_scale = team.scale_count = 0;
}

// Returns the frames that exist, and have not passed in an earlier transmission.
__device__ inline std::uint32_t begin_turn(TeamState& team, Ballot& ballot) {
  const TeamLayout& layout = team.call.tables.layout;
  std::uint32_t own = 0;
#pragma unroll 1
  for (std::uint32_t i = threadIdx.x; i < layout.frames; i += layout.threads) {
    team.nans[i] = 0;
    team.unsatisfied[i] = team.undecided[i] = team.remainders[i] = 0;
    const std::size_t frame = team.frame(i);
    if (frame < team.call.batch.frames &&
        !(team.call.states && team.call.states[frame]->passed != 0))
      own |= 1U << i;
  }
  return ballot.any(own);
}

__device__ inline void load_program(const TeamTables& tables, uint4* to) {
  const TeamLayout& layout = tables.layout;
  const auto* const program = reinterpret_cast<const uint4*>(tables.program);
#pragma unroll 1
  for (std::uint32_t i = threadIdx.x; layout.offsets_at + i * sizeof(uint4) < layout.messages_at;
       i += layout.threads)
    to[i] = __ldg(program + i);
}

// `Rows` keeps the messages and iterates. It waits for the team before its first row.
template <class Rows>
__device__ __forceinline__ void take_turn(const TeamLaunch& launch, TeamState& team, Ballot& ballot,
                                          std::uint32_t running) {
  using Frames = typename Rows::Frames;
  const LdpcRules& rules = team.call.tables.rules;
  Rows rows(launch.pages, team.call, ballot);
  for (std::uint32_t iteration = 0; running != 0;) {
    const std::uint32_t until_the_test = rules.early_stop ? 1 : rules.iterations;
#pragma unroll 1
    for (std::uint32_t left = until_the_test; left != 0; --left) rows.iterate();
    iteration += until_the_test;
    const bool last = iteration == rules.iterations;
    __syncthreads();
    const std::uint32_t failing = team.call.crc_weights != nullptr
                                      ? failing_crcs<Frames>(team, ballot)
                                      : failing_checks(rows, team, ballot, running, last);
    const std::uint32_t done = last ? running : running & ~failing;
    if (done != 0) TeamOutput<Frames>(team, done).store(failing, iteration);
    running &= ~done;
  }
  __syncthreads();
  rows.finish(launch.pages);
}

template <class Rows>
__global__ void __launch_bounds__(Rows::kMostThreads, 1)
    decode_in_teams(const __grid_constant__ TeamLaunch launch) {
  TeamState& team = team_state();
  if (threadIdx.x == 0) describe_team(launch, team);
  __syncthreads();
  const TeamLayout& layout = team.call.tables.layout;
  // A wait is for the threads that have not ended.
  if (layout.walk != Rows::kWalk || threadIdx.x >= layout.threads) return;
  load_program(team.call.tables, Rows::program(layout));
  Ballot ballot;
  while (const std::uint32_t running = begin_turn(team, ballot)) {
    TeamInput<typename Rows::Frames> input(team);
    input.load();
    if constexpr (is_listed(Rows::kWalk)) input.load_syndromes();
    input.prefetch(team.frames_to_next_turn);
    __syncthreads();
    take_turn<Rows>(launch, team, ballot, running);
    if (threadIdx.x == 0) {
      team.first_frame += team.frames_to_next_turn;
      team.first_scale += layout.frames;
    }
    __syncthreads();
  }
}

}  // namespace parifold::cuda
