// The two kinds of work that a CPU's threads share out: blocks, and then the frames that they form.
#pragma once

#include <array>
#include <vector>

#include "backends/host_jobs/engine.hpp"

namespace parifold {

struct FrameTask {
  const BlockJob* job;
  std::size_t frame;
  // Of its first block, among the round's.
  std::size_t first_block;
  float gain;
};

struct BlockTask {
  const FrameTask* frame;
  std::size_t index;
  Outcome outcome;
  std::array<std::uint8_t, kTurboBlockBytes> bits;

  const CodeBlock& block() const { return frame->job->layout->blocks[index]; }
};

// Takes blocks from their input, through rate recovery and HARQ, to their bits and soft output.
class BlockWorker {
 public:
  explicit BlockWorker(const MakeBlockDecoder& make) : decoder_(make()) {}

  void get_ready(const CallLimits& limits, std::span<const CodeBlock> samples);
  // The blocks are of one size.
  void decode(std::span<BlockTask> tasks);

 private:
  void decode_together(std::span<BlockTask> tasks);
  std::span<float> sent_of(const BlockTask& task);
  std::span<const float> recover(BlockTask& task, std::span<float> llrs);

  static constexpr std::size_t kMostVariables = turbo::variables(turbo::kLargestBlock);

  std::unique_ptr<BlockDecoder> decoder_;
  std::vector<float> sent_;
  std::vector<float> llrs_ = std::vector<float>(kMostVariables);
  std::vector<float> posteriors_ = std::vector<float>(kMostVariables);
};

// Comes before the frame's blocks are decoded.
void find_gain(FrameTask& task);

// Writes the frame's bits and outcome, and tells HARQ what has passed. `word` is room to work in.
void join_blocks(const FrameTask& task, std::span<const BlockTask> blocks,
                 std::vector<std::uint8_t>& word);

}  // namespace parifold
