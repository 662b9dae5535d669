// LDPC blocks in their workspaces, where each LLR is a half in units of log2.
#pragma once

#include "backends/cuda/qc/qc.hpp"

namespace parifold::cuda {

// What BlockGroup::tables points to. The last two are as in QcCall.
struct QcBlockTables {
  QcTables matrix;
  std::uint32_t tested_rows = 0;
  const std::uint32_t* crc_weights = nullptr;
};

PARIFOLD_PORTABLE inline InputFormat format_of_workspaces() {
  InputFormat format{.encoding = ENCODING_F16};
  format.scaling.gain = kLn2;
  return format;
}

PARIFOLD_PORTABLE inline QcCall call_for_workspaces(const BlockGroup& group, std::uint8_t* memory) {
  const auto& tables = *static_cast<const QcBlockTables*>(group.tables);
  const Workspaces& workspaces = group.workspaces;
  QcCall call{.tables = tables.matrix,
              .batch = batch_of(workspaces, memory),
              .tested_rows = tables.tested_rows,
              .states = {state_at(memory, workspaces, 0), workspaces.bytes / sizeof(BlockState)},
              .k = workspaces.k,
              .crc_weights = tables.crc_weights};
  call.tables.rules = call.tables.rules.limited_to(workspaces.iterations);
  call.batch.format = format_of_workspaces();
  return call;
}

// The stage `recover`, in this format.
void fill_qc_workspaces(cudaStream_t stream, const Round& round);

// Gives the posterior of a known bit what rounding to a half took from it.
void mend_qc_posteriors(cudaStream_t stream, const Round& round);

}  // namespace parifold::cuda
