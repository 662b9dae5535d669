#include "backends/turbo_host.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "backends/host_input.hpp"
#include "backends/workers.hpp"
#include "parifold/code.hpp"

namespace parifold {
namespace {

struct FrameTask {
  const TurboJob* job;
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
};

class TurboWorker {
 public:
  explicit TurboWorker(const MakeTurboBlockDecoder& make) : decoder_(make()) {}

  void get_ready(const TurboLimits& limits, std::span<const TurboBlock> samples) {
    sent_.reserve(limits.sent_bits);
    word_.reserve(packed_bytes(limits.message_bits + length_of(Crc::crc24a)));
    std::ranges::fill(llrs_, 1.0F);
    std::array<std::uint8_t, kTurboBlockBytes> bits{};
    for (const TurboBlock& block : samples)
      decoder_->decode(block, std::span(llrs_).first(block.variables()), bits.data(), {});
  }

  static void find_gain(FrameTask& task) {
    const TurboJob& job = *task.job;
    const InputFormat& format = job.batch.format;
    task.gain = format.gain;
    if (!format.auto_scale && job.harq == nullptr) return;
    float unused = 0;
    task.gain = transmission_gain(
        format, sum_magnitudes(format, job.batch.input[task.frame], job.layout->sent),
        job.harq != nullptr ? job.harq->host.scales[task.frame] : unused);
  }

  void decode(BlockTask& task) {
    const TurboJob& job = *task.frame->job;
    const TurboBlock& block = job.layout->blocks[task.index];
    const std::size_t frame = task.frame->frame;
    const std::size_t stored_block = frame * job.layout->blocks.size() + task.index;
    const auto posteriors =
        std::span(posteriors_).first(job.batch.soft || job.batch.extrinsic ? block.variables() : 0);

    const std::uint32_t nans = read_sent(*task.frame, block);
    if (job.harq != nullptr && job.harq->host.passed[stored_block] != 0) {
      std::copy_n(&job.harq->host.bits[stored_block * kTurboBlockBytes], kTurboBlockBytes,
                  task.bits.begin());
      task.outcome = {.ok = true};
      if (!posteriors.empty()) make_certain(block, task.bits.data(), posteriors);
    } else {
      task.outcome =
          decoder_->decode(block, recover(job, frame, block), task.bits.data(), posteriors);
    }
    task.outcome.nans = nans;
    if (!posteriors.empty()) write_soft(job.batch, frame, block, posteriors);
  }

  void finish(const FrameTask& task, std::span<const BlockTask> blocks) {
    const TurboLayout& layout = *task.job->layout;
    const Batch& batch = task.job->batch;
    Outcome outcome{.ok = true};
    for (const BlockTask& block : blocks) {
      outcome.ok &= block.outcome.ok;
      outcome.iterations = std::max(outcome.iterations, block.outcome.iterations);
      outcome.unsatisfied += block.outcome.unsatisfied;
      outcome.nans += block.outcome.nans;
      if (batch.blocks_ok) batch.blocks_ok[task.frame][block.index] = block.outcome.ok ? 1 : 0;
    }
    const std::size_t payload_bits = join_payloads(layout, blocks);
    // A single block has already been checked by the transport block's CRC.
    const bool fails_whole =
        blocks.size() > 1 && crc_of(layout.transport_crc, word_.data(), payload_bits) != 0;
    if (task.job->harq != nullptr) remember(task, blocks, outcome.ok && fails_whole);
    outcome.ok &= !fails_whole;
    outcome.unsatisfied += fails_whole ? 1 : 0;
    if (batch.outcomes) *batch.outcomes[task.frame] = outcome;

    if (!batch.bits) return;
    if (batch.selection.is_message) {
      std::copy_n(word_.begin(), batch.bits.stride, batch.bits[task.frame]);
      return;
    }
    word_.assign(packed_bytes(layout.variables), 0);
    for (const BlockTask& block : blocks)
      turbo_encode(layout.blocks[block.index], block.bits.data(), word_.data());
    pack_bits(batch.bits[task.frame], batch.selection.count,
              [&](std::size_t i) { return get_bit(word_.data(), batch.selection[i]); });
  }

 private:
  std::uint32_t read_sent(const FrameTask& task, const TurboBlock& block) {
    const InputFormat& format = task.job->batch.format;
    sent_.resize(block.sent);
    read_values(format, task.job->batch.input[task.frame], block.first_sent, sent_);
    return apply_gain(task.gain, sent_);
  }

  // Undoes the rate matching, on top of what earlier transmissions gave.
  std::span<const float> recover(const TurboJob& job, std::size_t frame, const TurboBlock& block) {
    if (block.sends_all_in_order && block.fillers == 0 && job.harq == nullptr) return sent_;
    auto llrs = std::span(llrs_).first(block.variables());
    if (job.harq != nullptr) {
      llrs = std::span(job.harq->host.soft)
                 .subspan(frame * job.layout->variables + block.first_variable, llrs.size());
    } else {
      std::ranges::fill(llrs, 0.0F);
    }
    block.for_each_sent(
        [&](std::size_t index, std::size_t variable) { llrs[variable] += sent_[index]; });
    for (float& llr : llrs) llr = bounded_llr(llr);
    // While fillers go in, the first encoder stays at zero.
    for (std::size_t step = 0; step < block.fillers; ++step)
      llrs[3 * step] = llrs[3 * step + 1] = kCertainLlr;
    return llrs;
  }

  void make_certain(TurboBlock block, const std::uint8_t* bits, std::span<float> posteriors) {
    block.first_variable = 0;
    word_.assign(packed_bytes(posteriors.size()), 0);
    turbo_encode(block, bits, word_.data());
    for (std::size_t i = 0; i < posteriors.size(); ++i) {
      posteriors[i] = get_bit(word_.data(), i) ? -kCertainLlr : kCertainLlr;
    }
  }

  void write_soft(const Batch& batch, std::size_t frame, const TurboBlock& block,
                  std::span<const float> posteriors) const {
    if (batch.soft) std::ranges::copy(posteriors, batch.soft[frame] + block.first_variable);
    if (!batch.extrinsic) return;
    block.for_each_sent([&](std::size_t index, std::size_t variable) {
      batch.extrinsic[frame][block.first_sent + index] = posteriors[variable] - sent_[index];
    });
  }

  // Leaves the message and its CRC in `word_`, and returns their length.
  std::size_t join_payloads(const TurboLayout& layout, std::span<const BlockTask> blocks) {
    word_.assign(packed_bytes(layout.message_bits + length_of(layout.transport_crc)), 0);
    std::size_t length = 0;
    for (const BlockTask& task : blocks) {
      const TurboBlock& block = layout.blocks[task.index];
      // A transport block's parts are whole bytes, so each starts on one.
      std::uint8_t* const to = &word_[length / 8];
      const std::size_t count = layout.payload_bits(block);
      if (block.fillers % 8 == 0) {
        std::copy_n(&task.bits[block.fillers / 8], count / 8, to);
      } else {
        pack_bits(to, count,
                  [&](std::size_t i) { return get_bit(task.bits.data(), block.fillers + i); });
      }
      length += count;
    }
    return length;
  }

  // Only a CRC lets a block pass. If all passed and the whole still fails, one of them is wrong.
  static void remember(const FrameTask& task, std::span<const BlockTask> blocks, bool distrust) {
    HarqValues& harq = task.job->harq->host;
    for (const BlockTask& block : blocks) {
      const std::size_t stored = task.frame * blocks.size() + block.index;
      const bool passed =
          block.outcome.ok && !distrust && task.job->layout->blocks[block.index].crc != Crc::none;
      harq.passed[stored] = passed ? 1 : 0;
      if (passed) {
        std::copy_n(block.bits.begin(), task.job->layout->blocks[block.index].k / 8,
                    &harq.bits[stored * kTurboBlockBytes]);
      }
    }
  }

  static constexpr std::size_t kMostVariables = turbo::variables(turbo::kLargestBlock);

  std::unique_ptr<TurboBlockDecoder> decoder_;
  std::vector<float> sent_;
  std::vector<float> llrs_ = std::vector<float>(kMostVariables);
  std::vector<float> posteriors_ = std::vector<float>(kMostVariables);
  std::vector<std::uint8_t> word_;
};

// Threads share out blocks, not frames, so that one transport block keeps them all busy.
class HostTurboEngine : public TurboEngine {
 public:
  HostTurboEngine(std::string kernel, MakeTurboBlockDecoder make, const DecoderOptions& options)
      : kernel_(std::move(kernel)), make_(std::move(make)), pool_(worker_count(options)) {}

  std::string kernel() const override { return kernel_; }
  std::size_t frames_in_flight() const override { return pool_.size(); }

  void decode(std::span<const TurboJob> jobs) override {
    // This bounds the memory, however large the call.
    constexpr std::size_t kBlocksInARound = 4096;
    frames_.clear();
    std::size_t blocks = 0;
    for (const TurboJob& job : jobs) {
      if (job.harq != nullptr) job.harq->bring_to_host(*job.layout, job.batch.frames);
      for (std::size_t frame = 0; frame < job.batch.frames; ++frame) {
        frames_.push_back({.job = &job, .frame = frame, .first_block = blocks, .gain = 1});
        blocks += job.layout->blocks.size();
        if (blocks >= kBlocksInARound) run_round(std::exchange(blocks, 0));
      }
    }
    if (blocks != 0) run_round(blocks);
  }

  void get_ready(const TurboLimits& limits, std::span<const TurboBlock> samples) override {
    frames_.reserve(limits.frames);
    blocks_.reserve(limits.blocks);
    workers_.run(
        pool_.size(), [&](TurboWorker& worker) { worker.get_ready(limits, samples); }, make_);
  }

 private:
  void run_round(std::size_t block_count) {
    blocks_.resize(std::max(blocks_.size(), block_count));
    const auto blocks_of = [&](const FrameTask& frame) {
      return std::span(blocks_).subspan(frame.first_block, frame.job->layout->blocks.size());
    };
    share_out(frames_.size(), [&](TurboWorker& /*worker*/, std::size_t index) {
      TurboWorker::find_gain(frames_[index]);
      std::size_t number = 0;
      for (BlockTask& block : blocks_of(frames_[index])) {
        block.frame = &frames_[index];
        block.index = number++;
      }
    });
    share_out(block_count,
              [&](TurboWorker& worker, std::size_t index) { worker.decode(blocks_[index]); });
    share_out(frames_.size(), [&](TurboWorker& worker, std::size_t index) {
      worker.finish(frames_[index], blocks_of(frames_[index]));
    });
    frames_.clear();
  }

  template <class Work>
  void share_out(std::size_t count, Work work) {
    WorkQueue queue(count);
    const auto take_all = [&](TurboWorker& worker) {
      while (const auto index = queue.take()) work(worker, *index);
    };
    workers_.run(count, take_all, make_);
  }

  std::string kernel_;
  MakeTurboBlockDecoder make_;
  ThreadPool pool_;
  Workers<TurboWorker> workers_{pool_};
  std::vector<FrameTask> frames_;
  std::vector<BlockTask> blocks_;
};

}  // namespace

std::unique_ptr<TurboEngine> make_host_turbo_engine(std::string kernel, MakeTurboBlockDecoder make,
                                                    const DecoderOptions& options) {
  return std::make_unique<HostTurboEngine>(std::move(kernel), std::move(make), options);
}

}  // namespace parifold
