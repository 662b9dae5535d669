// One code block, as a stage sees it. A stage is a function that a whole group calls for a block.
#pragma once

#include "codes/outer/crc_math.h"
#include "core/group.h"
#include "plan/segment.h"

#ifdef __cplusplus
namespace parifold {
struct CodeBlock;
}
#endif

// OpenCL C has no name for a null pointer.
#define NO_ARRAY(type) ((GLOBAL type*)0)  // NOLINT(bugprone-macro-parentheses)

COMMON_BEGIN

// The caller's arrays for one frame. An output that the call lacks is null.
struct FrameArrays {
  struct FrameInput input;
  GLOBAL uchar* bits;
  GLOBAL float* soft;
  GLOBAL float* extrinsic;
  GLOBAL struct FrameOutcome* outcome;
  GLOBAL uchar* blocks_ok;
  GLOBAL uchar* osd;
};

struct Block {
  struct JobFacts job;
  // `locate_block` makes its fields this block's own.
  struct Segment is;
  struct FrameArrays arrays;
  // As in DeviceSegment and RoundTables.
  GLOBAL const ushort* places;
  GLOBAL const struct CodeTables* code;
  GLOBAL const struct CrcTables* crcs;

  // The block's sent values, in a type of whole bytes. They are `converted`, unless that is null.
  GLOBAL const void* values;
  uint encoding;
  GLOBAL float* converted;

  // The block's workspace. On a GPU, the word of `encode_again` takes the place of the LLRs.
  GLOBAL struct BlockState* state;
  GLOBAL uchar* bits;
  GLOBAL float* llrs;
  GLOBAL float* posteriors;
  GLOBAL uchar* word;

  // The frame's arrays of JobFacts.
  GLOBAL struct BlockResult* results;
  GLOBAL uchar* unpacked;
  // These are null without HARQ. `harq_passed` is the whole frame's, and the others the block's.
  GLOBAL uchar* harq_passed;
  GLOBAL float* harq_sums;
  GLOBAL uchar* harq_bits;
#ifdef __cplusplus
  // Only the host may follow this pointer.
  const CodeBlock* on_host;
#endif
};

// Completes a block that has its facts, arrays and tables. `number` counts the segment's blocks,
// frame after frame.
COMMON void locate_block(struct Block* block, uint number, bool is_converted, GLOBAL uchar* memory,
                         GLOBAL uchar* harq) {
  struct Segment* const is = &block->is;
  const struct FrameFacts facts = block->job.frame;
  const size_t frame = number / is->blocks;
  const uint later = number % is->blocks;
  is->first_index += later;
  is->first_sent += later * is->sent;
  is->first_variable += later * is->workspaces.variables;
  is->first_payload_bit += later * is->payload_bits;

  const struct FrameInput* const input = &block->arrays.input;
  block->converted = NO_ARRAY(float);
  block->encoding = input->format.encoding;
  block->values =
      (GLOBAL const uchar*)input->values + is->first_sent * whole_bytes_of(block->encoding);
  if (is_converted) {
    block->converted =
        (GLOBAL float*)(memory + block->job.converted_at) + frame * facts.sent + is->first_sent;
    block->encoding = ENCODING_F32;
    block->values = block->converted;
  }

  block->state = state_at(memory, is->workspaces, number);
  block->bits = bits_after(block->state);
  GLOBAL uchar* const workspace = workspace_at(memory, is->workspaces, number);
  block->llrs = (GLOBAL float*)(workspace + is->workspaces.llrs_at);
  block->word = workspace + is->workspaces.llrs_at + is->workspaces.word_offset;
  block->posteriors = (GLOBAL float*)(workspace + is->workspaces.posteriors_at);
  block->results =
      (GLOBAL struct BlockResult*)(memory + block->job.results_at) + frame * facts.blocks;
  block->unpacked = memory + block->job.unpacked_at + frame * block->job.selected;

  block->harq_passed = block->harq_bits = NO_ARRAY(uchar);
  block->harq_sums = NO_ARRAY(float);
  if (!harq) return;
  block->harq_passed = harq + block->job.harq_passed_at + frame * facts.blocks;
  block->harq_sums = (GLOBAL float*)(harq + block->job.harq_sums_at) + frame * facts.variables +
                     is->first_variable;
  block->harq_bits = harq + block->job.harq_bits_at +
                     (frame * facts.blocks + is->first_index) * facts.harq_block_bytes;
}

// The shared memory of a stage that needs none.
struct NoRoom {
  uint unused;
};

COMMON uint bytes_of_bits(const struct Block* block) { return (block->is.workspaces.k + 7) / 8; }

COMMON GLOBAL const void* code_table(const struct Block* block, uint at) {
  return (GLOBAL const uchar*)block->code + at;
}

// While fillers go in, a turbo code's first encoder stays at zero, so its parity is known too.
COMMON bool is_known_zero(const struct Block* block, uint variable) {
  if (block->is.kind == TURBO_BLOCK) return variable < 3 * block->is.fillers && variable % 3 != 2;
  return variable - block->is.first_filler < block->is.fillers;
}

// The whole group calls this. Each thread gets its share of the remainder, as crc_math.h has it.
COMMON uint own_remainder(const struct Block* block, uint crc, uint count, uint after) {
  const uint first = start_of_share(get_local_id(0), (count + 31) / 32);
  const uint end = start_of_share(get_local_id(0) + 1, (count + 31) / 32);
  return first == end
             ? 0
             : share_of_remainder(block->crcs + crc, block->bits, count, after, first, end);
}

COMMON_END
