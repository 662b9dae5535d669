#include <algorithm>

#include "backends/host/tasks.hpp"
#include "parifold/bits.hpp"
#include "stages/frame_sample.hpp"

namespace parifold {
namespace {

// Leaves the message and its CRC in `word`, and returns their length.
std::size_t join_payloads(const FrameLayout& layout, std::span<const BlockTask> blocks,
                          std::vector<std::uint8_t>& word) {
  word.assign(packed_bytes(layout.message_bits + length_of(layout.transport_crc)), 0);
  std::size_t length = 0;
  for (const BlockTask& task : blocks) {
    const CodeBlock& block = layout.blocks[task.index];
    copy_bits(task.bits, block.first_content(), layout.payload_bits(block), word.data(), length);
    length += layout.payload_bits(block);
  }
  return length;
}

// Only a CRC lets a block pass. If all passed and the whole still fails, one of them is wrong.
void remember(const FrameTask& task, std::span<const BlockTask> blocks, bool distrust) {
  HarqValues& harq = task.job->harq->host;
  for (const BlockTask& block : blocks) {
    const bool passed = block.outcome.ok && !distrust && block.block().crc != Crc::none;
    harq.passed[block.stored()] = passed ? 1 : 0;
    if (passed) std::copy_n(block.bits, packed_bytes(block.block().k), block.stored_bits());
  }
}

}  // namespace

void begin_frame(FrameTask& task) {
  const BlockJob& job = *task.job;
  task.gain = input_gain(job.batch, task.frame);
  if (job.harq == nullptr) return;
  const std::size_t blocks = job.layout->blocks.size();
  task.repeats = std::ranges::count(
                     std::span(job.harq->host.passed).subspan(task.frame * blocks, blocks), 0) == 0;
}

void join_blocks(const FrameTask& task, std::span<const BlockTask> blocks,
                 std::vector<std::uint8_t>& word) {
  const FrameLayout& layout = *task.job->layout;
  const Batch& batch = task.job->batch;
  Outcome outcome{.ok = true};
  for (const BlockTask& block : blocks) {
    outcome.ok &= block.outcome.ok;
    outcome.iterations = std::max(outcome.iterations, block.outcome.iterations);
    outcome.unsatisfied += block.outcome.unsatisfied;
    outcome.nans += block.outcome.nans;
    if (batch.blocks_ok) batch.blocks_ok[task.frame][block.index] = block.outcome.ok ? 1 : 0;
  }
  const std::size_t payload_bits = join_payloads(layout, blocks, word);
  // A single block has already been checked by the transport block's CRC.
  const bool fails_whole =
      blocks.size() > 1 && crc_of(layout.transport_crc, word.data(), payload_bits) != 0;
  if (task.job->harq != nullptr) remember(task, blocks, outcome.ok && fails_whole);
  outcome.ok &= !fails_whole;
  outcome.unsatisfied += fails_whole ? 1 : 0;
  if (batch.outcomes) *batch.outcomes[task.frame] = outcome;

  if (!batch.bits) return;
  if (batch.selection.is_message) {
    std::copy_n(word.begin(), batch.bits.stride, batch.bits[task.frame]);
    return;
  }
  word.assign(packed_bytes(layout.variables), 0);
  for (const BlockTask& block : blocks)
    encode_block(layout.blocks[block.index], block.bits, word.data());
  pack_bits(batch.bits[task.frame], batch.selection.count,
            [&](std::size_t i) { return get_bit(word.data(), batch.selection[i]); });
}

}  // namespace parifold
