// A round is the part of a call that a GPU takes in one set of launches. Its tables describe it by
// job and by kind of block, never frame by frame. Every pointer is in device memory.
#pragma once

#include <cstdint>
#include <span>

#include "codes/outer/crc.hpp"
#include "plan/batch.hpp"
#include "plan/job.hpp"

namespace parifold {

// A workspace is the device memory that a block has during its round. In any family's, this is
// followed by the block's k packed decisions.
struct alignas(32) BlockState {
  // What a sum of 1 comes to in a turbo block's workspace.
  float units;
  // The frame's `input_gain`, what the sums were then multiplied by, and the gain of soft output.
  float input_gain;
  float factor;
  float output_gain;
  std::uint32_t fillers;
  std::uint32_t nans;
  // 1 if an earlier transmission gave the bits, so that there is nothing to decode.
  std::uint32_t passed;
  // 1 if earlier ones gave the whole frame, so that this one is decoded alone and compared.
  std::uint32_t repeats;
  std::uint32_t iterations;
  std::uint32_t unsatisfied;
  // Of the k. They are counted only for an LDPC block without a CRC.
  std::uint32_t undecided;
};

// Blocks that take the same path through the decoder, so that any can share its threads.
struct BlockGroup {
  // The family's own tables for such a block.
  const void* tables = nullptr;
  std::uint32_t k = 0;
  std::uint32_t variables = 0;
  Crc crc = Crc::none;
  bool soft = false;
  // Turbo only: the subwindows that a window's first metrics are run through before it gets them.
  std::uint32_t warm_up = 0;
  std::uint32_t workspace_bytes = 0;
  std::uint32_t state_at = 0;

  std::byte* workspaces = nullptr;
  std::uint32_t blocks = 0;
  // A thread block is the threads that share on-chip memory.
  std::uint32_t first_cta = 0;

  bool is_like(const BlockGroup& other) const {
    return tables == other.tables && crc == other.crc && soft == other.soft &&
           warm_up == other.warm_up;
  }
  PARIFOLD_PORTABLE std::byte* workspace(std::size_t index) const {
    return workspaces + index * workspace_bytes;
  }
  PARIFOLD_PORTABLE BlockState& state(std::size_t index) const {
    return *reinterpret_cast<BlockState*>(workspace(index) + state_at);
  }
  PARIFOLD_PORTABLE std::uint8_t* bits(std::size_t index) const {
    return reinterpret_cast<std::uint8_t*>(&state(index) + 1);
  }
};

// Where each variable is in a block's circular buffer. One that is not there is past its end.
struct BufferPlaces {
  // From `buffer_places`. If it is null, the buffer has the variables from `first` on in order, but
  // for the `gap` before `after_gap`.
  const std::uint16_t* table = nullptr;
  std::uint32_t first = 0;
  std::uint32_t gap = 0;
  std::uint32_t after_gap = 0;

  PARIFOLD_PORTABLE std::uint32_t operator[](std::uint32_t variable) const {
    if (table != nullptr) return table[variable];
    if (variable >= after_gap) return variable - gap - first;
    return variable + gap < after_gap ? variable - first : ~0U;
  }
};

// One of a frame's blocks, in each frame of a job. The fields are CodeBlock's.
struct BlockSeries {
  std::uint32_t group = 0;
  // In that group, of the first frame's block. The other frames' follow.
  std::uint32_t first_workspace = 0;

  BufferPlaces places;
  std::uint32_t buffer_size = 0;
  std::uint32_t start = 0;
  std::uint32_t sent = 0;
  std::uint32_t columns = 1;
  std::uint32_t fillers = 0;
  std::uint32_t first_filler = 0;
  std::uint32_t first_content = 0;
  std::uint32_t first_sent = 0;
  std::uint32_t first_variable = 0;
  // The block's share of the message and its CRC.
  std::uint32_t first_payload_bit = 0;
  std::uint32_t payload_bits = 0;
  FittedVariables fitted = {};
  // As TurboRules::may_settle_on_noise.
  bool needs_evidence = false;
};

// As in HarqValues.
struct HarqArrays {
  float* soft = nullptr;
  std::uint8_t* passed = nullptr;
  std::uint8_t* bits = nullptr;
  // Of `bits`, for each block.
  std::uint32_t block_bytes = 0;
  // They count as zeros, and are written without being read.
  bool fresh = false;
};

struct RoundJob {
  Batch batch;
  HarqArrays harq;
  // A byte for each selected bit, unless those are the message.
  FrameArray<std::uint8_t> unpacked;

  // Among the round's frames, blocks and series.
  std::uint32_t first_frame = 0;
  std::uint32_t first_block = 0;
  std::uint32_t first_series = 0;

  // Of one frame.
  std::uint32_t blocks = 0;
  std::uint32_t variables = 0;
  Crc transport_crc = Crc::none;
  // Whether `unpacked` has the sent bits, rather than the variables.
  bool selects_sent = false;
};

struct Round {
  const RoundJob* jobs = nullptr;
  const BlockSeries* series = nullptr;
  const BlockGroup* groups = nullptr;
  std::uint32_t job_count = 0;
  std::uint32_t group_count = 0;

  std::uint32_t frames = 0;
  std::uint32_t blocks = 0;
  std::uint32_t ctas = 0;
  std::uint32_t cta_threads = 0;
  std::uint32_t most_variables_in_a_block = 0;
  std::uint32_t most_blocks_in_a_frame = 0;

  // Whether any block may have to be compared with its input: see stages/evidence.h and
  // stages/repeats.h.
  bool compares = false;
  // Whether any job has soft output or unpacked bits.
  bool soft = false;
  bool unpacked = false;
};

// The host's copies of a round's tables.
struct RoundOnHost {
  std::span<const RoundJob> jobs;
  std::span<const BlockSeries> series;
  std::span<const BlockGroup> groups;
};

}  // namespace parifold
