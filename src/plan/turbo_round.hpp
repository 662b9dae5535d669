// A round is the part of a call that a GPU takes in one set of launches. Its tables describe it by
// job and by kind of block, never frame by frame. Every pointer is in device memory.
#pragma once

#include <cstdint>

#include "core/crc.hpp"
#include "plan/batch.hpp"
#include "plan/turbo_slot.hpp"

namespace parifold {

// Blocks that take the same path through the decoder, so that any two can share its threads.
struct BlockGroup {
  std::uint32_t k = 0;
  Crc crc = Crc::none;
  bool soft = false;
  // The octets that a window's first metrics are run through before it gets them.
  std::uint32_t warm_up = 0;
  // From `turbo::step_addresses`.
  const turbo::Octet* addresses = nullptr;

  std::byte* slots = nullptr;
  std::uint32_t slot_count = 0;
  std::uint32_t first_team = 0;

  PARIFOLD_PORTABLE std::uint32_t windows() const { return turbo::windows_of(k); }
  PARIFOLD_PORTABLE turbo::Slot slot(std::size_t index) const {
    return {slots + index * turbo::Slot::bytes(windows(), soft), windows()};
  }
};

// One of a frame's blocks, in each frame of a job. The fields are CodeBlock's.
struct BlockSeries {
  std::uint32_t group = 0;
  // In that group, of the first frame's block. The other frames' follow.
  std::uint32_t first_slot = 0;

  // From `turbo::buffer_places`; null if every variable is sent in order.
  const std::uint16_t* places = nullptr;
  std::uint32_t buffer_size = 0;
  std::uint32_t start = 0;
  std::uint32_t sent = 0;
  std::uint32_t fillers = 0;
  std::uint32_t first_sent = 0;
  std::uint32_t first_variable = 0;
  // The block's share of the message and its CRC.
  std::uint32_t first_payload_bit = 0;
  std::uint32_t payload_bits = 0;
};

// As in HarqValues.
struct HarqArrays {
  float* scales = nullptr;
  float* soft = nullptr;
  std::uint8_t* passed = nullptr;
  std::uint8_t* bits = nullptr;
  // They count as zeros, and are written without being read.
  bool fresh = false;
};

struct RoundJob {
  Batch batch;
  HarqArrays harq;
  // One for each frame, if HARQ, log-MAP or soft output depends on the input's own scale.
  float* gains = nullptr;
  // A byte for each selected bit, unless those are the message.
  FrameArray<std::uint8_t> unpacked;

  // Among the round's frames, blocks and series.
  std::uint32_t first_frame = 0;
  std::uint32_t first_block = 0;
  std::uint32_t first_series = 0;

  // Of one frame.
  std::uint32_t blocks = 0;
  std::uint32_t sent = 0;
  std::uint32_t variables = 0;
  Crc transport_crc = Crc::none;
  // Whether `unpacked` has the sent bits, rather than the variables.
  bool selects_sent = false;
};

struct TurboRound {
  const RoundJob* jobs = nullptr;
  const BlockSeries* series = nullptr;
  const BlockGroup* groups = nullptr;
  std::uint32_t job_count = 0;
  std::uint32_t group_count = 0;

  std::uint32_t frames = 0;
  std::uint32_t blocks = 0;
  std::uint32_t teams = 0;
  std::uint32_t team_threads = 0;
  std::uint32_t largest_k = 0;
  std::uint32_t most_blocks_in_a_frame = 0;

  // Whether any job has gains, soft output or unpacked bits.
  bool gains = false;
  bool soft = false;
  bool unpacked = false;
};

}  // namespace parifold
