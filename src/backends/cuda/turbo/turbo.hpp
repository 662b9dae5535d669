// The turbo decoder's three stages. Each adds its launches to the stream.
#pragma once

#include "backends/cuda/device/round.hpp"
#include "plan/turbo/turbo_rules.hpp"
#include "plan/turbo/windows.hpp"

namespace parifold::cuda {

// In a workspace, the values that matter are about 2, and none counts for more than this.
constexpr float kLimitInUnits = 64;

// Input to workspaces: scaling, rate recovery and HARQ.
void fill_workspaces(cudaStream_t stream, const Round& round, const TurboRules& rules);

struct WorkspaceDecoderFit {
  // Of shared memory.
  std::size_t bytes_for_a_thread;
  // How many of the largest a multiprocessor holds.
  std::size_t ctas;
};

// Readies the active device.
WorkspaceDecoderFit load_workspace_decoder(const TurboRules& rules);
void decode_workspaces(cudaStream_t stream, const Round& round, const TurboRules& rules,
                       const WorkspaceDecoderFit& fit, const CrcPowers* powers);

// Workspaces to soft output, and to bits other than the message.
void write_turbo_variables(cudaStream_t stream, const Round& round);

}  // namespace parifold::cuda
