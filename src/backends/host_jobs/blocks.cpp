#include <algorithm>

#include "backends/host_input.hpp"
#include "backends/host_jobs/tasks.hpp"
#include "parifold/code.hpp"

namespace parifold {
namespace {

// Returns how many values were NaN.
std::uint32_t read_sent(const BlockTask& task, std::span<float> sent) {
  const Batch& batch = task.frame->job->batch;
  read_values(batch.format, batch.input[task.frame->frame], task.block().first_sent, sent);
  return apply_gain(task.frame->gain, sent);
}

void make_certain(CodeBlock block, const std::uint8_t* bits, std::span<float> posteriors) {
  block.first_variable = 0;
  std::array<std::uint8_t, packed_bytes(turbo::variables(turbo::kLargestBlock))> word{};
  encode_block(block, bits, word.data());
  for (std::size_t i = 0; i < posteriors.size(); ++i) {
    posteriors[i] = get_bit(word.data(), i) ? -kCertainLlr : kCertainLlr;
  }
}

void write_soft(const BlockTask& task, std::span<const float> posteriors) {
  const Batch& batch = task.frame->job->batch;
  const std::size_t frame = task.frame->frame;
  const CodeBlock& block = task.block();
  if (batch.soft) std::ranges::copy(posteriors, batch.soft[frame] + block.first_variable);
  if (!batch.extrinsic) return;
  const std::span extrinsics(batch.extrinsic[frame] + block.first_sent, block.sent);
  read_sent(task, extrinsics);
  block.for_each_sent([&](std::size_t index, std::size_t variable) {
    extrinsics[index] = posteriors[variable] - extrinsics[index];
  });
}

}  // namespace

void BlockWorker::get_ready(const CallLimits& limits, std::span<const CodeBlock> samples) {
  sent_.reserve(limits.sent_bits);
  std::ranges::fill(llrs_, 1.0F);
  std::array<std::uint8_t, kTurboBlockBytes> bits{};
  for (const CodeBlock& block : samples) {
    BlockWork work{&block, std::span(llrs_).first(block.variables()), {}, bits.data()};
    decoder_->decode({&work, 1});
  }
}

void BlockWorker::decode(std::span<BlockTask> tasks) {
  const std::size_t capacity = decoder_->capacity(tasks[0].block().k);
  for (std::size_t first = 0; first < tasks.size(); first += capacity)
    decode_together(tasks.subspan(first, std::min(capacity, tasks.size() - first)));
}

void BlockWorker::decode_together(std::span<BlockTask> tasks) {
  const std::size_t variables = tasks[0].block().variables();
  std::array<BlockWork, kMostBlocksAtOnce> works;
  std::array<BlockTask*, kMostBlocksAtOnce> owners{};
  std::size_t count = 0;
  for (BlockTask& task : tasks) {
    const BlockJob& job = *task.frame->job;
    const auto llrs = std::span(llrs_).subspan(count * variables, variables);
    const auto posteriors =
        std::span(posteriors_)
            .subspan(count * variables, job.batch.soft || job.batch.extrinsic ? variables : 0);
    const std::size_t stored = task.frame->frame * job.layout->blocks.size() + task.index;
    if (job.harq == nullptr || job.harq->host.passed[stored] == 0) {
      owners[count] = &task;
      works[count++] = {&task.block(), recover(task, llrs), posteriors, task.bits.data()};
      continue;
    }
    std::copy_n(&job.harq->host.bits[stored * kTurboBlockBytes], kTurboBlockBytes,
                task.bits.begin());
    task.outcome = {.ok = true, .nans = read_sent(task, sent_of(task))};
    if (posteriors.empty()) continue;
    make_certain(task.block(), task.bits.data(), posteriors);
    write_soft(task, posteriors);
  }
  if (count != 0) decoder_->decode(std::span(works).first(count));
  for (std::size_t i = 0; i < count; ++i) {
    works[i].outcome.nans = owners[i]->outcome.nans;
    owners[i]->outcome = works[i].outcome;
    if (!works[i].posteriors.empty()) write_soft(*owners[i], works[i].posteriors);
  }
}

std::span<float> BlockWorker::sent_of(const BlockTask& task) {
  sent_.resize(task.block().sent);
  return sent_;
}

// Undoes the rate matching, in `llrs` or on top of what earlier transmissions gave.
std::span<const float> BlockWorker::recover(BlockTask& task, std::span<float> llrs) {
  const BlockJob& job = *task.frame->job;
  const CodeBlock& block = task.block();
  if (block.sends_all_in_order && block.fillers == 0 && job.harq == nullptr) {
    task.outcome.nans = read_sent(task, llrs);
    return llrs;
  }
  if (job.harq != nullptr) {
    llrs =
        std::span(job.harq->host.soft)
            .subspan(task.frame->frame * job.layout->variables + block.first_variable, llrs.size());
  } else {
    std::ranges::fill(llrs, 0.0F);
  }
  const std::span<float> sent = sent_of(task);
  task.outcome.nans = read_sent(task, sent);
  block.for_each_sent(
      [&](std::size_t index, std::size_t variable) { llrs[variable] += sent[index]; });
  for (float& llr : llrs) llr = bounded_llr(llr);
  // While fillers go in, the first encoder stays at zero.
  for (std::size_t step = 0; step < block.fillers; ++step)
    llrs[3 * step] = llrs[3 * step + 1] = kCertainLlr;
  return llrs;
}

}  // namespace parifold
