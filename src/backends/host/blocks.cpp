#include <algorithm>
#include <array>

#include "backends/host/host_input.hpp"
#include "backends/host/tasks.hpp"
#include "codes/outer/bch.hpp"
#include "parifold/bits.hpp"
#include "stages/evidence.h"
#include "stages/repeats.h"
#include "stages/variable_kinds.h"

namespace parifold {
namespace {

using Word = std::array<std::uint8_t, packed_bytes(kMostBlockVariables)>;

void encode_alone(CodeBlock block, const std::uint8_t* bits, Word& word) {
  block.first_variable = 0;
  std::fill_n(word.begin(), packed_bytes(block.variables), 0);
  encode_block(block, bits, word.data());
}

void read_sent(const BlockTask& task, std::span<float> sent) {
  const Batch& batch = task.frame->job->batch;
  read_values(batch.format, batch.input[task.frame->frame], task.block().first_sent, sent);
}

void set_fillers(const CodeBlock& block, std::span<float> values, float value) {
  for (std::size_t i = 0; i < block.fillers; ++i) {
    const std::size_t variable = block.variable_of_input(block.first_filler() + i);
    values[variable] = value;
    // While fillers go in, a turbo code's first encoder stays at zero.
    if (block.ldpc == nullptr) values[variable + 1] = value;
  }
}

void write_soft(const BlockTask& task, std::span<const float> posteriors) {
  const Batch& batch = task.frame->job->batch;
  const std::size_t frame = task.frame->frame;
  const CodeBlock& block = task.block();
  const auto output = [gain = task.scale.output_gain](float llr) {
    return common::soft_output_of(llr, gain);
  };
  if (batch.soft)
    std::ranges::transform(posteriors, batch.soft[frame] + block.first_variable, output);
  if (!batch.extrinsic) return;
  const std::span extrinsics(batch.extrinsic[frame] + block.first_sent, block.sent);
  read_sent(task, extrinsics);
  apply_gain(task.scale.gain, extrinsics);
  block.for_each_sent([&](std::size_t index, std::size_t variable) {
    extrinsics[index] = output(posteriors[variable] - extrinsics[index]);
  });
}

// The block's bits are those that an earlier transmission gave, and are certain.
void recall(BlockTask& task, std::span<float> posteriors) {
  std::copy_n(task.stored_bits(), packed_bytes(task.block().k), task.bits);
  task.outcome = {.ok = true, .nans = task.outcome.nans};
  if (posteriors.empty()) return;
  Word word;
  encode_alone(task.block(), task.bits, word);
  for (std::size_t i = 0; i < posteriors.size(); ++i)
    posteriors[i] = get_bit(word.data(), i) ? -kCertainLlr : kCertainLlr;
  task.scale = {.gain = task.scale.gain * task.scale.output_gain};
  write_soft(task, posteriors);
}

// As stages/evidence.h has it. It turns `llrs` toward the word.
bool beats_noise(const CodeBlock& block, const std::uint8_t* bits, std::span<float> llrs) {
  Word word;
  encode_alone(block, bits, word);
  for (std::size_t i = 0; i < llrs.size(); ++i) llrs[i] *= get_bit(word.data(), i) ? -1.0F : 1.0F;
  for (int scale = 0; scale < EVIDENCE_SCALES; ++scale) {
    int evidence = 0;
    for (const float llr : llrs) evidence += common::evidence_of(llr, scale);
    if (common::beats_noise(evidence, block.k + block.fillers)) return true;
  }
  return false;
}

// The fillers, and the outer code, whose verdict is then the block's.
void apply_what_is_known(BlockWork& work) {
  const CodeBlock& block = *work.block;
  for (std::size_t i = 0; i < block.fillers; ++i)
    set_bit(work.bits, block.first_filler() + i, false);
  if (block.bch == nullptr) return;
  // Undecided bits read as zeros, which are a codeword.
  work.outcome.ok = work.undecided <= block.bch->t() &&
                    block.bch->correct(work.bits, block.first_content(), block.k);
  work.outcome.unsatisfied = work.outcome.ok ? 0 : std::max(work.outcome.unsatisfied, 1U);
}

}  // namespace

void BlockWorker::get_ready(const CallLimits& limits, std::span<const CodeBlock> samples) {
  sent_.reserve(limits.sent_bits);
  std::ranges::fill(llrs_, 1.0F);
  std::array<std::uint8_t, packed_bytes(kMostBlockVariables)> bits{};
  for (const CodeBlock& block : samples) {
    std::array<BlockWork, kMostBlocksAtOnce> works;
    works.fill({&block, std::span(llrs_).first(block.variables), {}, bits.data()});
    decoder_->decode(std::span(works).first(decoder_->capacity(block)));
  }
}

void BlockWorker::decode(std::span<BlockTask> tasks) {
  const std::size_t capacity = decoder_->capacity(tasks[0].block());
  for (std::size_t first = 0; first < tasks.size(); first += capacity)
    decode_together(tasks.subspan(first, std::min(capacity, tasks.size() - first)));
}

void BlockWorker::decode_together(std::span<BlockTask> tasks) {
  const std::size_t variables = tasks[0].block().variables;
  std::array<BlockWork, kMostBlocksAtOnce> works;
  std::array<BlockTask*, kMostBlocksAtOnce> owners{};
  std::size_t count = 0;
  for (BlockTask& task : tasks) {
    const BlockJob& job = *task.frame->job;
    const auto llrs = std::span(llrs_).subspan(count * variables, variables);
    const auto posteriors =
        std::span(posteriors_)
            .subspan(count * variables, job.batch.soft || job.batch.extrinsic ? variables : 0);
    recover(task, llrs);
    if (task.has_passed() && !task.frame->repeats) {
      recall(task, posteriors);
      continue;
    }
    owners[count] = &task;
    works[count++] = {.block = &task.block(),
                      .llrs = llrs,
                      .posteriors = posteriors,
                      .bits = task.bits,
                      .magnitude = task.scale.magnitude};
  }
  if (count != 0) decoder_->decode(std::span(works).first(count));
  for (std::size_t i = 0; i < count; ++i) {
    BlockWork& work = works[i];
    BlockTask& task = *owners[i];
    const auto llrs = std::span(llrs_).subspan(i * variables, variables);
    apply_what_is_known(work);
    if (work.outcome.ok && decoder_->needs_evidence(*work.block) &&
        !beats_noise(*work.block, work.bits, llrs))
      work.outcome = Verdict::by_checks(1).outcome(work.outcome.iterations);
    work.outcome.nans = task.outcome.nans;
    task.outcome = work.outcome;
    if (task.frame->repeats && keeps_stored_bits(task, llrs)) {
      recall(task, work.posteriors);
    } else if (!work.posteriors.empty()) {
      write_soft(task, work.posteriors);
    }
  }
}

// Undoes the rate matching, at the input's given scale.
void BlockWorker::add_input(BlockTask& task, std::span<float> sums) {
  const CodeBlock& block = task.block();
  sent_.resize(block.sent);
  read_sent(task, sent_);
  task.outcome.nans = apply_gain_for_sums(task.frame->gain, sent_);
  block.for_each_sent(
      [&](std::size_t index, std::size_t variable) { sums[variable] += sent_[index]; });
  apply_gain_for_sums(1, sums);
  set_fillers(block, sums, 0);
}

// Adds the input to what earlier transmissions gave, and only then fits the scale, so that a weak
// transmission stays weak. The sums of a block that has passed stay as they are.
void BlockWorker::recover(BlockTask& task, std::span<float> llrs) {
  const BlockJob& job = *task.frame->job;
  const CodeBlock& block = task.block();
  const auto fit = [&](float gain) {
    const FittedVariables fitted = fitted_variables(block);
    return fitter_.of_values(job.batch, task.frame->frame, &llrs[fitted.first], fitted.sizes, gain);
  };
  if (block.sends_all_in_order && block.fillers == 0 && job.harq == nullptr) {
    read_sent(task, llrs);
    task.scale = fit(task.frame->gain);
    task.outcome.nans = apply_gain(task.scale.gain, llrs);
    return;
  }
  if (job.harq != nullptr && !task.has_passed()) {
    add_input(task, task.stored_sums());
    std::ranges::copy(task.stored_sums(), llrs.begin());
  } else {
    std::ranges::fill(llrs, 0.0F);
    add_input(task, llrs);
  }
  task.scale = fit(1);
  apply_gain(task.scale.gain, llrs);
  task.scale.gain *= task.frame->gain;
  set_fillers(block, llrs, kCertainLlr);
}

// For a block that has been decoded from a repeat alone. If that is new data, the sums start anew.
bool BlockWorker::keeps_stored_bits(BlockTask& task, std::span<float> room) {
  const CodeBlock& block = task.block();
  if (task.outcome.ok &&
      std::equal(task.bits, task.bits + packed_bytes(block.k), task.stored_bits()))
    return true;
  std::ranges::fill(room, 0.0F);
  add_input(task, room);
  const std::span<float> sums = task.stored_sums();
  if (!task.outcome.ok) {
    Word word;
    encode_alone(block, task.stored_bits(), word);
    set_fillers(block, sums, 0);
    common::Agreement agreement{};
    for (std::uint32_t i = 0; i < block.variables; ++i) {
      const std::uint32_t bit = get_bit(word.data(), i) ? 1 : 0;
      const std::uint32_t kind = common::kind_of_variable(block.ldpc == nullptr, block.k, i);
      agreement.sent[kind][common::place_of_vote(room[i])] += common::vote_of(room[i], bit);
      agreement.earlier[common::place_of_vote(sums[i])] += common::vote_of(sums[i], bit);
    }
    if (!common::contradicts(&agreement)) return true;
  }
  std::ranges::copy(room, sums.begin());
  return false;
}

}  // namespace parifold
