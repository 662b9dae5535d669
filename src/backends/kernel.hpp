// The kinds of kernel. Every array that they are given is in their device's memory, or in pinned
// memory that they reach.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "backends/device.hpp"
#include "plan/plan.hpp"
#include "plan/round.hpp"
#include "plan/turbo/turbo_rules.hpp"

namespace parifold {

class StreamedKernel;

class Kernel {
 public:
  virtual ~Kernel() = default;

  // How many frames, or blocks of the largest size, it can work on at a time.
  virtual std::size_t frames_in_flight() const = 0;
  virtual RoundLoad round_limit() const { return {}; }
  // The kernel that stands in for this one in a call of so many frames; empty if none does.
  virtual std::string_view stand_in(std::size_t /*frames*/) const { return {}; }
  // Null unless it can take frames while it is running.
  virtual StreamedKernel* as_streamed() { return nullptr; }

  // Adds the work to the queue. Launches on different queues may overlap.
  virtual void launch(Queue queue, const Round& round) = 0;
};

// Decodes a plain matrix. The input's scale and the outputs are fused into it.
class MatrixKernel : public Kernel {
 public:
  virtual void decode(Queue queue, const Batch& batch) = 0;
  void launch(Queue queue, const Round& round) final { decode(queue, round.jobs.front().batch); }
};

// Runs the stages of stages/pipeline.h on a device.
class StageRunner {
 public:
  virtual ~StageRunner() = default;

  // Each block gets those of `stages` that its segment needs, in their order.
  virtual void run(Queue queue, const Round& round, std::uint32_t stages) = 0;
};

// Has another go at the blocks of a round that have been judged to fail.
class PostProcessor {
 public:
  virtual ~PostProcessor() = default;
  virtual void run(Queue queue, const Round& round) = 0;
};

// Takes code blocks through the stages, and decodes them in between.
class BlockKernel : public Kernel {
 public:
  // The block's tables and workspaces, but for their number and place. The first block of its kind
  // brings the tables to the device.
  virtual BlockGroup group_for(const CodeBlock& block, bool soft) = 0;
  // Comes before the round's tables are uploaded.
  virtual void number_ctas(std::span<BlockGroup> /*groups*/) {}
  // Adds what the code and this kernel need to the stages of the block's job.
  virtual std::uint32_t stages_for(const CodeBlock& block, std::uint32_t stages) const;
  // Whether the round is to bring the places of the variables in each circular buffer.
  virtual bool needs_buffer_places() const { return true; }
  // Takes its own memory for calls within `limits`, which have blocks like `samples`.
  virtual void reserve(const CallLimits& /*limits*/, std::span<const CodeBlock> /*samples*/) {}

  // It fills the device several times, so that a round's ragged end costs little.
  RoundLoad round_limit() const override;

 protected:
  explicit BlockKernel(const Plan& plan);

  // None for LDPC blocks.
  std::optional<TurboRules> turbo_rules_;
  // The stages whose loops the kernel has in its own format.
  std::uint32_t fused_stages_ = 0;
};

// Runs each stage on all of a round's blocks before the next one.
class StagedKernel : public BlockKernel {
 public:
  void launch(Queue queue, const Round& round) final;

 protected:
  StagedKernel(const Plan& plan, std::unique_ptr<StageRunner> stages,
               std::unique_ptr<PostProcessor> post_processor = {})
      : BlockKernel(plan), stages_(std::move(stages)), post_processor_(std::move(post_processor)) {}

  bool has_a_post_processor() const { return post_processor_ != nullptr; }

  // From the blocks' LLRs to their bits, states and posteriors.
  virtual void decode(Queue queue, const Round& round) = 0;

 private:
  std::unique_ptr<StageRunner> stages_;
  std::unique_ptr<PostProcessor> post_processor_;
};

// Decodes the LDPC blocks of the plan with a kernel for their plain matrix.
std::unique_ptr<BlockKernel> blocks_through_matrix(const Plan& plan,
                                                   std::unique_ptr<MatrixKernel> kernel,
                                                   std::unique_ptr<StageRunner> stages,
                                                   std::unique_ptr<PostProcessor> post_processor);

}  // namespace parifold
