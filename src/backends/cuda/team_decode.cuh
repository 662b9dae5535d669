// A team takes its frames from input to output. When it ends, the hardware starts the next.
#pragma once

#include "backends/cuda/ldpc_slots.hpp"
#include "backends/cuda/round.cuh"
#include "backends/cuda/team_output.cuh"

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
  team.votes = {};
}

// Those that exist, and have not passed in an earlier transmission.
__device__ inline std::uint32_t frames_to_decode(TeamState& team, Ballot& ballot) {
  std::uint32_t own = 0;
  for (std::uint32_t i = threadIdx.x; i < team.call.tables.layout.frames;
       i += team.call.tables.layout.threads) {
    team.nans[i] = team.unsatisfied[i] = team.undecided[i] = team.remainders[i] = 0;
    const std::size_t frame = team.frame(i);
    if (frame < team.call.batch.frames &&
        !(team.call.states && team.call.states[frame]->passed != 0))
      own |= 1U << i;
  }
  return ballot.any(own);
}

__device__ inline void load_program(const TeamTables& tables) {
  const TeamLayout& layout = tables.layout;
  const auto* const program = reinterpret_cast<const uint4*>(tables.program);
  for (std::uint32_t i = threadIdx.x; layout.offsets_at + i * sizeof(uint4) < layout.messages_at;
       i += layout.threads)
    on_chip<uint4>(layout.offsets_at + i * sizeof(uint4)) = __ldg(program + i);
}

// `Rows` keeps the messages and iterates. It waits for the team before its first row.
template <class Rows>
__global__ void __launch_bounds__(Rows::kMostThreads, 1)
    decode_in_teams(const __grid_constant__ TeamLaunch launch) {
  using Frames = typename Rows::Frames;
  TeamState& team = team_state();
  if (threadIdx.x == 0) describe_team(launch, team);
  __syncthreads();
  const TeamTables& tables = team.call.tables;
  // A wait is for the threads that have not ended.
  if (tables.layout.walk != Rows::kWalk || threadIdx.x >= tables.layout.threads) return;
  Ballot ballot;
  std::uint32_t running = frames_to_decode(team, ballot);
  if (running == 0) return;
  load_program(tables);
  TeamInput<Frames>(team).load();
  __syncthreads();

  Rows rows(launch, team.call, ballot);
  for (std::uint32_t iteration = 1; running != 0; ++iteration) {
    rows.iterate();
    const bool last = iteration == tables.rules.iterations;
    if (!last && !tables.rules.early_stop) continue;
    __syncthreads();
    const std::uint32_t failing = team.call.crc_weights != nullptr
                                      ? failing_crcs<Frames>(team, ballot)
                                      : failing_checks<Frames>(team, ballot, running, last);
    const std::uint32_t done = last ? running : running & ~failing;
    if (done != 0) TeamOutput<Frames>(team, done).store(failing, iteration);
    running &= ~done;
  }
  rows.finish(launch, team.call);
}

}  // namespace parifold::cuda
