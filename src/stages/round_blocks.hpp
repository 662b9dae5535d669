// Finding a block in a round's tables, on the host and on CUDA.
#pragma once

#include <cstdint>

#include "plan/round.hpp"
#include "stages/pipeline.h"

namespace parifold {

using common::Block;

constexpr std::uint32_t kStagesBeforeDecoding = 2 * STAGE(recover) - 1;
// These give a block its verdict.
constexpr std::uint32_t kJudgingStages = (2 * STAGE(apply_outer_code) - 1) & ~kStagesBeforeDecoding;
// These end with `join_block`.
constexpr std::uint32_t kStagesAfterDecoding = (STAGE(end_frame) - 1) & ~kStagesBeforeDecoding;

// `number` counts the segment's blocks, frame after frame.
COMMON Block block_in(const RoundTables& round, const DeviceSegment& segment,
                      std::uint32_t number) {
  const DeviceJob& job = round.jobs[segment.job];
  const Batch& batch = job.batch;
  const std::size_t frame = number / segment.facts.blocks;
  const auto of_frame = [&](const auto& array) { return array ? array[frame] : nullptr; };
  Block block;
  block.job = job.facts;
  block.is = segment.facts;
  block.arrays = {batch.input_of(frame),
                  of_frame(batch.bits),
                  of_frame(batch.soft),
                  of_frame(batch.extrinsic),
                  reinterpret_cast<common::FrameOutcome*>(of_frame(batch.outcomes)),
                  of_frame(batch.blocks_ok),
                  of_frame(batch.osd)};
  block.places = segment.places;
  block.code = segment.code;
  block.crcs = round.crcs;
  block.on_host = segment.block;
  locate_block(&block, number, (segment.facts.stages & STAGE(convert_input)) != 0, round.memory,
               job.harq);
  return block;
}

// `number` counts all the round's blocks.
COMMON Block block_numbered(const RoundTables& round, std::uint32_t number) {
  const DeviceSegment& segment = owner_of(number, round.segments, &DeviceSegment::first_block);
  return block_in(round, segment, number - segment.first_block);
}

COMMON Block first_block_of_frame(const RoundTables& round, std::uint32_t frame) {
  const DeviceJob& job = owner_of(frame, round.jobs, &DeviceJob::first_frame);
  const DeviceSegment& segment = round.segments[job.first_segment];
  return block_in(round, segment, (frame - job.first_frame) * segment.facts.blocks);
}

}  // namespace parifold
