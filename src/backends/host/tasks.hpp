// The two kinds of work that a CPU's threads share out: blocks, and then the frames that they form.
#pragma once

#include <vector>

#include "backends/host/engine.hpp"
#include "backends/host/host_input.hpp"

namespace parifold {

struct FrameTask {
  const BlockJob* job;
  std::size_t frame;
  // Of its first block, among the round's.
  std::size_t first_block;
  // As `input_gain` has it.
  float gain = 1;
  // Whether earlier transmissions gave every block, so that this one is decoded alone.
  bool repeats = false;
};

struct BlockTask {
  const FrameTask* frame;
  std::size_t index;
  Outcome outcome;
  // Room for its k.
  std::uint8_t* bits;
  // Its gain takes the input to the decoder's LLRs.
  FrameScale scale;

  const CodeBlock& block() const { return frame->job->layout->blocks[index]; }
  // In the job's HARQ buffer.
  std::size_t stored() const { return frame->frame * frame->job->layout->blocks.size() + index; }
  bool has_passed() const {
    return frame->job->harq != nullptr && frame->job->harq->host.passed[stored()] != 0;
  }
  std::span<float> stored_sums() const {
    const BlockJob& job = *frame->job;
    return std::span(job.harq->host.soft)
        .subspan(frame->frame * job.layout->variables + block().first_variable, block().variables);
  }
  std::uint8_t* stored_bits() const {
    return &frame->job->harq->host.bits[stored() * frame->job->layout->harq_block_bytes];
  }
};

// Takes blocks from their input, through rate recovery and HARQ, to their bits and soft output.
class BlockWorker {
 public:
  explicit BlockWorker(const MakeBlockDecoder& make) : decoder_(make()) {}

  void get_ready(const CallLimits& limits, std::span<const CodeBlock> samples);
  // The blocks have one size and matrix.
  void decode(std::span<BlockTask> tasks);

 private:
  void decode_together(std::span<BlockTask> tasks);
  void add_input(BlockTask& task, std::span<float> sums);
  void recover(BlockTask& task, std::span<float> llrs);
  bool keeps_stored_bits(BlockTask& task, std::span<float> room);

  std::unique_ptr<BlockDecoder> decoder_;
  ScaleFitter fitter_{true};
  std::vector<float> sent_;
  std::vector<float> llrs_ = std::vector<float>(kMostBlockVariables);
  std::vector<float> posteriors_ = std::vector<float>(kMostBlockVariables);
};

// Comes before the frame's blocks are decoded.
void begin_frame(FrameTask& task);

// Writes the frame's bits and outcome, and tells HARQ what has passed. `word` is room to work in.
void join_blocks(const FrameTask& task, std::span<const BlockTask> blocks,
                 std::vector<std::uint8_t>& word);

}  // namespace parifold
