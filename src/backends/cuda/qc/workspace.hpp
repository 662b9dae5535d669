// The slots of LDPC blocks in a round, and the stages before and after their iterations.
#pragma once

#include "backends/cuda/qc/qc.hpp"
#include "backends/gpu/ldpc_block_tables.hpp"

namespace parifold::cuda {

// What BlockGroup::tables points to.
struct LdpcBlockTables {
  TeamTables team;
  std::uint32_t tested_rows = 0;
  // As in TeamCall.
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
struct LdpcSlot {
  static constexpr std::size_t kLineBytes = 128;

  PARIFOLD_PORTABLE static std::size_t llrs_at(const BlockGroup& group) {
    return round_up(sizeof(SlotState) + ceil_div(group.k, 8), kLineBytes);
  }
  PARIFOLD_PORTABLE static std::size_t posteriors_at(const BlockGroup& group) {
    return llrs_at(group) + round_up(group.variables * sizeof(Half), kLineBytes);
  }
  static std::size_t bytes(const BlockGroup& group) {
    return posteriors_at(group) +
           (group.soft ? round_up(group.variables * sizeof(float), kLineBytes) : 0);
  }
};

// To the teams, a group's slots are a batch like any other.
PARIFOLD_PORTABLE inline TeamCall call_for_slots(const BlockGroup& group) {
  const LdpcBlockTables& tables = tables_of(group);
  TeamCall call;
  call.tables = tables.team;
  call.tested_rows = tables.tested_rows;
  call.states = {&group.state(0), group.slot_bytes / sizeof(SlotState)};
  call.k = group.k;
  call.crc_weights = tables.crc_weights;
  call.batch.frames = group.slot_count;
  call.batch.format.encoding = Encoding::f16;
  call.batch.format.scaling.gain = kLn2;
  call.batch.selection.count = group.k;
  call.batch.input = {group.slots + LdpcSlot::llrs_at(group), group.slot_bytes};
  call.batch.bits = {group.bits(0), group.slot_bytes};
  if (group.soft) {
    call.batch.soft = {reinterpret_cast<float*>(group.slots + LdpcSlot::posteriors_at(group)),
                       group.slot_bytes / sizeof(float)};
  }
  return call;
}
static_assert(LdpcSlot::kLineBytes % sizeof(SlotState) == 0);

// Input to slots: scaling, rate recovery and HARQ.
void fill_ldpc_slots(cudaStream_t stream, const Round& round);

// The outer code, soft output, and bits other than the message.
void finish_ldpc_blocks(cudaStream_t stream, const Round& round);

}  // namespace parifold::cuda
