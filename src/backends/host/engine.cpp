#include "backends/host/engine.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/host/tasks.hpp"
#include "backends/host/workers.hpp"
#include "parifold/bits.hpp"

namespace parifold {
namespace {

struct JobWorker {
  explicit JobWorker(const MakeBlockDecoder& make) : blocks(make) {}

  BlockWorker blocks;
  std::vector<std::uint8_t> word;
};

// Threads share out blocks, not frames, so that one transport block keeps them all busy.
class HostJobEngine : public JobEngine {
 public:
  HostJobEngine(std::string kernel, MakeBlockDecoder make, const DecoderOptions& options)
      : kernel_(std::move(kernel)), make_(std::move(make)), pool_(worker_count(options)) {}

  std::string kernel() const override { return kernel_; }
  std::size_t frames_in_flight() const override { return pool_.size(); }

  void decode(std::span<const BlockJob> jobs) override {
    // This bounds the memory, however large the call.
    constexpr std::size_t kBlocksInARound = 4096;
    frames_.clear();
    std::size_t blocks = 0;
    for (const BlockJob& job : jobs) {
      if (job.harq != nullptr) job.harq->bring_to_host(*job.layout, job.batch.frames);
      for (std::size_t frame = 0; frame < job.batch.frames; ++frame) {
        frames_.push_back({.job = &job, .frame = frame, .first_block = blocks});
        blocks += job.layout->blocks.size();
        if (blocks >= kBlocksInARound) run_round(std::exchange(blocks, 0));
      }
    }
    if (blocks != 0) run_round(blocks);
  }

  void get_ready(const CallLimits& limits, std::span<const CodeBlock> samples) override {
    frames_.reserve(limits.frames);
    blocks_.reserve(limits.blocks);
    shares_.reserve(limits.blocks);
    bits_.reserve(limits.blocks * packed_bytes(std::ranges::max(samples, {}, &CodeBlock::k).k));
    workers_.run(
        pool_.size(),
        [&](JobWorker& worker) {
          worker.blocks.get_ready(limits, samples);
          worker.word.reserve(packed_bytes(limits.message_bits + length_of(Crc::crc24a)));
        },
        make_);
  }

 private:
  void run_round(std::size_t block_count) {
    blocks_.resize(std::max(blocks_.size(), block_count));
    const auto blocks_of = [&](const FrameTask& frame) {
      return std::span(blocks_).subspan(frame.first_block, frame.job->layout->blocks.size());
    };
    share_out(frames_.size(), [&](JobWorker& /*worker*/, std::size_t index) {
      begin_frame(frames_[index]);
      std::size_t number = 0;
      for (BlockTask& block : blocks_of(frames_[index])) {
        block.frame = &frames_[index];
        block.index = number++;
      }
    });
    make_room_for_bits(std::span(blocks_).first(block_count));
    cut_into_shares(std::span(blocks_).first(block_count));
    share_out(shares_.size(),
              [&](JobWorker& worker, std::size_t index) { worker.blocks.decode(shares_[index]); });
    share_out(frames_.size(), [&](JobWorker& worker, std::size_t index) {
      join_blocks(frames_[index], blocks_of(frames_[index]), worker.word);
    });
    frames_.clear();
  }

  void make_room_for_bits(std::span<BlockTask> tasks) {
    std::size_t bytes = 0;
    for (const BlockTask& task : tasks) bytes += packed_bytes(task.block().k);
    bits_.resize(std::max(bits_.size(), bytes));
    std::uint8_t* next = bits_.data();
    for (BlockTask& task : tasks)
      task.bits = std::exchange(next, next + packed_bytes(task.block().k));
  }

  // Small blocks go several to a thread, which can then fill its lanes with them.
  void cut_into_shares(std::span<BlockTask> tasks) {
    shares_.clear();
    while (!tasks.empty()) {
      const CodeBlock& first = tasks[0].block();
      const std::size_t bits_in_a_share = first.ldpc != nullptr ? 4096 : 2047;
      const std::size_t most =
          std::min({std::bit_floor(bits_in_a_share / first.k), kMostBlocksAtOnce, tasks.size()});
      std::size_t count = 1;
      while (count < most && tasks[count].block().k == first.k &&
             tasks[count].block().ldpc == first.ldpc)
        ++count;
      shares_.push_back(tasks.first(count));
      tasks = tasks.subspan(count);
    }
  }

  template <class Work>
  void share_out(std::size_t count, Work work) {
    WorkQueue queue(count);
    const auto take_all = [&](JobWorker& worker) {
      while (const auto index = queue.take()) work(worker, *index);
    };
    workers_.run(count, take_all, make_);
  }

  std::string kernel_;
  MakeBlockDecoder make_;
  ThreadPool pool_;
  Workers<JobWorker> workers_{pool_};
  std::vector<FrameTask> frames_;
  std::vector<BlockTask> blocks_;
  std::vector<std::uint8_t> bits_;
  std::vector<std::span<BlockTask>> shares_;
};

}  // namespace

std::unique_ptr<JobEngine> make_host_job_engine(std::string kernel, MakeBlockDecoder make,
                                                const DecoderOptions& options) {
  return std::make_unique<HostJobEngine>(std::move(kernel), std::move(make), options);
}

}  // namespace parifold
