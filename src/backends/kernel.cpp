#include "backends/kernel.hpp"

#include <algorithm>

#include "stages/round_blocks.hpp"

namespace parifold {
namespace {

// The kernel stops when all checks hold, and `judge_block` then tests what the block's code says.
class MatrixBlockKernel : public StagedKernel {
 public:
  MatrixBlockKernel(const Plan& plan, std::unique_ptr<MatrixKernel> kernel,
                    std::unique_ptr<StageRunner> stages,
                    std::unique_ptr<PostProcessor> post_processor)
      : StagedKernel(plan, std::move(stages), std::move(post_processor)),
        kernel_(std::move(kernel)),
        matrix_(plan.matrix()) {}

  std::size_t frames_in_flight() const override { return kernel_->frames_in_flight(); }
  std::string_view stand_in(std::size_t frames) const override { return kernel_->stand_in(frames); }

  // A streamed kernel needs many frames to be fast, and its rounds do not overlap.
  RoundLoad round_limit() const override {
    constexpr std::size_t kMostVariables = std::size_t{1} << 25;
    const std::size_t variables = std::min(4 * frames_in_flight() * matrix_->n, kMostVariables);
    return {.variables = variables, .host_bytes = variables * sizeof(float)};
  }

  BlockGroup group_for(const CodeBlock& block, bool /*soft*/) override {
    if (!has_a_post_processor()) return {.workspaces = workspaces_for(block, sizeof(float), true)};
    // That needs the LLRs after `judge_block` has written its word.
    Workspaces workspaces = workspaces_for(block, sizeof(float) + 1, true);
    workspaces.word_offset = block.variables * sizeof(float);
    return {.workspaces = workspaces};
  }

  std::uint32_t stages_for(const CodeBlock& block, std::uint32_t stages) const override {
    return BlockKernel::stages_for(block, stages) | STAGE(judge_block);
  }

 private:
  void decode(Queue queue, const Round& round) override {
    for (const BlockGroup& group : round.groups) {
      Batch batch = batch_of(group.workspaces, round.memory);
      batch.format.sizes = {matrix_->n, matrix_->k, 0};
      // It would overwrite the bits of blocks that passed earlier.
      batch.bits = {};
      batch.outcomes = {
          reinterpret_cast<Outcome*>(&state_at(round.memory, group.workspaces, 0)->of_matrix),
          group.workspaces.bytes / sizeof(Outcome)};
      kernel_->decode(queue, batch);
    }
  }

  std::unique_ptr<MatrixKernel> kernel_;
  std::shared_ptr<const LdpcPlan> matrix_;
};

}  // namespace

BlockKernel::BlockKernel(const Plan& plan) {
  if (is_turbo(plan.kind)) turbo_rules_ = make_turbo_rules(plan);
}

std::uint32_t BlockKernel::stages_for(const CodeBlock& block, std::uint32_t stages) const {
  if (block.crc != block.stopping_crc()) stages |= STAGE(test_short_crc);
  if (block.bch != nullptr) stages |= STAGE(apply_outer_code);
  if (!block.message_flips.empty()) stages |= STAGE(descramble_message);
  if (turbo_rules_ && turbo_rules_->may_settle_on_noise(block)) stages |= STAGE(require_evidence);
  return stages & ~fused_stages_;
}

void StagedKernel::launch(Queue queue, const Round& round) {
  stages_->run(queue, round, round.stages & kStagesBeforeDecoding);
  decode(queue, round);
  std::uint32_t left = round.stages & ~kStagesBeforeDecoding;
  if (post_processor_) {
    stages_->run(queue, round, left & kJudgingStages);
    post_processor_->run(queue, round);
    left &= ~kJudgingStages;
  }
  stages_->run(queue, round, left);
}

RoundLoad BlockKernel::round_limit() const {
  constexpr std::size_t kWaves = 4;
  constexpr std::size_t kLargestNrBlock = 26112;
  constexpr std::size_t kLargestAtRateOneQuarter = 35696;
  const std::size_t largest = !turbo_rules_ ? kLargestNrBlock
                              : turbo_rules_->is_ccsds
                                  ? kLargestAtRateOneQuarter
                                  : turbo_variables(lte_trellis(), turbo::kLargestBlock);
  return {.variables = kWaves * frames_in_flight() * largest};
}

std::unique_ptr<BlockKernel> blocks_through_matrix(const Plan& plan,
                                                   std::unique_ptr<MatrixKernel> kernel,
                                                   std::unique_ptr<StageRunner> stages,
                                                   std::unique_ptr<PostProcessor> post_processor) {
  return std::make_unique<MatrixBlockKernel>(plan, std::move(kernel), std::move(stages),
                                             std::move(post_processor));
}

}  // namespace parifold
