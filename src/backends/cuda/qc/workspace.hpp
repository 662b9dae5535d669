// The workspaces of LDPC blocks in a round, and the stages before and after their iterations.
#pragma once

#include "backends/cuda/qc/qc.hpp"
#include "backends/gpu/ldpc_block_tables.hpp"

namespace parifold::cuda {

// What BlockGroup::tables points to.
struct LdpcBlockTables {
  QcTables cta;
  std::uint32_t tested_rows = 0;
  // As in QcCall.
  const std::uint32_t* crc_weights = nullptr;
  EncoderTables encoder;
  // Its t is 0 if there is no outer code.
  BchDecoder bch;
};

PARIFOLD_PORTABLE inline const LdpcBlockTables& tables_of(const BlockGroup& group) {
  return *static_cast<const LdpcBlockTables*>(group.tables);
}

// The state and the bits are followed by each variable's LLR, as a half in units of log2, and, for
// soft output, by its posterior as a float.
struct LdpcWorkspace {
  static constexpr std::size_t kLineBytes = 128;

  PARIFOLD_PORTABLE static std::size_t llrs_at(const BlockGroup& group) {
    return round_up(sizeof(BlockState) + ceil_div(group.k, 8), kLineBytes);
  }
  PARIFOLD_PORTABLE static std::size_t posteriors_at(const BlockGroup& group) {
    return llrs_at(group) + round_up(group.variables * sizeof(Half), kLineBytes);
  }
  static std::size_t bytes(const BlockGroup& group) {
    return posteriors_at(group) +
           (group.soft ? round_up(group.variables * sizeof(float), kLineBytes) : 0);
  }
};

// To the thread blocks, a group's workspaces are a batch like any other.
PARIFOLD_PORTABLE inline QcCall call_for_workspaces(const BlockGroup& group) {
  const LdpcBlockTables& tables = tables_of(group);
  QcCall call;
  call.tables = tables.cta;
  call.tested_rows = tables.tested_rows;
  call.states = {&group.state(0), group.workspace_bytes / sizeof(BlockState)};
  call.k = group.k;
  call.crc_weights = tables.crc_weights;
  call.batch.frames = group.blocks;
  call.batch.format.encoding = Encoding::f16;
  call.batch.format.scaling.gain = kLn2;
  call.batch.selection.count = group.k;
  call.batch.input = {group.workspaces + LdpcWorkspace::llrs_at(group), group.workspace_bytes};
  call.batch.bits = {group.bits(0), group.workspace_bytes};
  if (group.soft) {
    call.batch.soft = {
        reinterpret_cast<float*>(group.workspaces + LdpcWorkspace::posteriors_at(group)),
        group.workspace_bytes / sizeof(float)};
  }
  return call;
}
static_assert(LdpcWorkspace::kLineBytes % sizeof(BlockState) == 0);

// Input to workspaces: scaling, rate recovery and HARQ.
void fill_ldpc_workspaces(cudaStream_t stream, const Round& round);

// The outer code, soft output, and bits other than the message.
void finish_ldpc_blocks(cudaStream_t stream, const Round& round);

}  // namespace parifold::cuda
