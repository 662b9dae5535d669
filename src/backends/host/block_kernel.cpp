#include "backends/host/block_kernel.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "backends/host/host_backend.hpp"
#include "backends/host/host_input.hpp"
#include "backends/host/workers.hpp"
#include "backends/osd/block_osd.hpp"
#include "plan/block_tables.hpp"

namespace parifold {
namespace {

void set_fillers(const Block& block, std::span<float> values, float value) {
  const std::size_t first = block.on_host->variable_of_input(block.is.first_filler);
  const std::size_t end =
      block.on_host->variable_of_input(block.is.first_filler + block.is.fillers);
  for (auto i = static_cast<std::uint32_t>(first); i < end; ++i) {
    if (is_known_zero(&block, i)) values[i] = value;
  }
}

class BlockWorker {
 public:
  // Without OSD, its tables are null.
  BlockWorker(const MakeBlockDecoder& make, const std::unique_ptr<BlockOsdTables>& osd)
      : decoder_(make()), osd_(osd ? std::make_unique<BlockOsd>(*osd) : nullptr) {
    places_.reserve(kMostBlockVariables);
  }

  // A decoder takes its memory when it first meets a kind of block.
  void reserve(const CallLimits& limits, std::span<const CodeBlock> samples) {
    sent_.reserve(limits.sent_bits);
    std::ranges::fill(llrs_, 1.0F);
    for (const CodeBlock& block : samples) {
      values_.fill({&block, std::span(llrs_).first(block.variables), {}, word_.data()});
      decoder_->decode(std::span(values_).first(decoder_->capacity(block)));
    }
  }

  // The round's blocks from `first` to `end` are such as a decoder takes together.
  void decode(const Round& round, std::uint32_t first, std::uint32_t end) {
    std::size_t count = 0;
    for (std::uint32_t number = first; number < end; ++number) {
      Block& block = blocks_[count] = block_numbered(round, number);
      values_[count] = take_workspace(block, count);
      run_stages(block, kStagesBeforeDecoding);
      values_[count].magnitude = recover(block);
      if (block.state->passed != 0) {
        finish(block);
      } else if (++count == decoder_->capacity(*block.on_host)) {
        decode_together(std::exchange(count, 0));
      }
    }
    if (count != 0) decode_together(count);
  }

 private:
  // `index` counts the blocks that are decoded together.
  BlockValues take_workspace(Block& block, std::size_t index) {
    const std::size_t variables = block.is.workspaces.variables;
    block.state = &states_[index * (3 + bytes_of_bits(&block) / sizeof(BlockState))];
    block.bits = bits_after(block.state);
    block.llrs = &llrs_[index * variables];
    block.posteriors = &posteriors_[index * variables];
    block.word = word_.data();
    return {.block = block.on_host,
            .llrs = {block.llrs, variables},
            .posteriors = {block.posteriors, block.is.workspaces.soft != 0 ? variables : 0},
            .bits = block.bits,
            .iterations = block.is.workspaces.iterations};
  }

  // Rate recovery, in place of the shared stage `recover`. It loops over the sent values rather
  // than the variables, so that it vectorises. Returns FrameScale::magnitude.
  float recover(const Block& block) {
    const CodeBlock& code = *block.on_host;
    const std::span llrs(block.llrs, code.variables);
    const auto fit = [&](Encoding encoding, const void* values, float gain) {
      const std::size_t first = block.is.first_fitted * whole_bytes_of(encoding);
      return fitter_.of_values(block.arrays.input, encoding,
                               static_cast<const std::byte*>(values) + first, block.is.fitted,
                               gain);
    };
    const float gain = input_gain(block.arrays.input);
    if (code.sends_all_in_order && code.fillers == 0 && block.harq_sums == nullptr) {
      const FrameScale scale = fit(block.encoding, block.values, gain);
      begin_block(&block, 1, scale.gain, scale.output_gain);
      block.state->nans = read_llrs(block.encoding, block.values, scale.gain, llrs);
      return scale.magnitude;
    }
    sent_.resize(code.sent);
    read_values({.encoding = block.encoding}, block.values, 0, sent_);
    const std::uint32_t nans = apply_gain_for_sums(gain, sent_);
    const common::OpenSums open = open_sums(&block);
    const std::span sums = open.sums != nullptr ? std::span(open.sums, code.variables) : llrs;
    if (open.earlier == nullptr) std::ranges::fill(sums, 0.0F);
    code.for_each_sent(
        [&](std::size_t index, std::size_t variable) { sums[variable] += sent_[index]; });
    apply_gain_for_sums(1, sums);
    set_fillers(block, sums, 0);
    if (open.sums != nullptr) std::ranges::copy(sums, llrs.begin());
    const FrameScale scale = fit(ENCODING_F32, llrs.data(), 1);
    apply_gain(scale.gain, llrs);
    set_fillers(block, llrs, CERTAIN_LLR);
    begin_block(&block, gain, scale.gain, scale.output_gain);
    block.state->nans = nans;
    return scale.magnitude;
  }

  void decode_together(std::size_t count) {
    decoder_->decode(std::span(values_).first(count));
    for (std::size_t i = 0; i < count; ++i) {
      Block& block = blocks_[i];
      // A kernel of few bits can overturn even a certain LLR.
      for (std::size_t filler = 0; filler < block.is.fillers; ++filler)
        set_bit(block.bits, block.is.first_filler + filler, false);
      block.state->iterations = values_[i].outcome.iterations;
      block.state->unsatisfied = values_[i].outcome.unsatisfied;
      block.state->undecided = values_[i].undecided;
      finish(block);
    }
  }

  void finish(Block& block) {
    // Few calls map variables back to sent bits. Their table is rebuilt, as caching it would
    // allocate.
    if (!block.on_host->order.is_a_run() &&
        (block.state->repeats != 0 || block.arrays.extrinsic != nullptr ||
         block.job.selection == SELECTS_SENT)) {
      list_buffer_places(*block.on_host, places_);
      block.places = places_.data();
    }
    run_stages(block, kJudgingStages);
    if (osd_ && BlockOsd::is_needed(*block.state))
      osd_->decode(*block.on_host, {}, block.llrs, *block.state,
                   block.is.workspaces.soft != 0 ? block.posteriors : nullptr);
    run_stages(block, (kStagesAfterDecoding & ~kJudgingStages) |
                          (block.job.frame.blocks == 1 ? STAGE(end_frame) : 0));
  }

  std::unique_ptr<BlockDecoder> decoder_;
  std::unique_ptr<BlockOsd> osd_;
  ScaleFitter fitter_{true};
  std::array<Block, kMostBlocksAtOnce> blocks_;
  std::array<BlockValues, kMostBlocksAtOnce> values_;
  // Each block's state is followed by its bits.
  std::vector<BlockState> states_ = std::vector<BlockState>(
      3 * kMostBlocksAtOnce + packed_bytes(kMostBlockVariables) / sizeof(BlockState));
  std::vector<float> sent_;
  std::vector<float> llrs_ = std::vector<float>(kMostBlockVariables);
  std::vector<float> posteriors_ = std::vector<float>(kMostBlockVariables);
  std::vector<std::uint8_t> word_ = std::vector<std::uint8_t>(kMostBlockVariables);
  std::vector<std::uint16_t> places_;
};

// Threads share out blocks, not frames, so that one transport block keeps them all busy.
class HostBlockKernel : public BlockKernel {
 public:
  HostBlockKernel(const KernelRequest& request, MakeBlockDecoder make)
      : BlockKernel(request.plan), make_(std::move(make)), threads_(request.threads) {
    fused_stages_ = STAGE(recover);
    if (request.plan.options.osd) osd_ = std::make_unique<BlockOsdTables>(request.plan.options);
  }

  std::size_t frames_in_flight() const override { return threads_.size(); }
  // This bounds a round's memory, however large the call.
  RoundLoad round_limit() const override { return {.frames = 4096, .variables = 1 << 26}; }
  bool needs_buffer_places() const override { return false; }

  // The workspaces are the threads' own.
  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    BlockGroup group{.workspaces = workspaces_for(block, sizeof(float), soft)};
    group.workspaces.bytes = group.workspaces.llrs_at = group.workspaces.posteriors_at = 0;
    return group;
  }

  void reserve(const CallLimits& limits, std::span<const CodeBlock> samples) override {
    ends_.reserve(limits.blocks + 1);
    workers_.run(
        threads_.size(), [&](BlockWorker& worker) { worker.reserve(limits, samples); }, make_,
        osd_);
  }

  void launch(Queue /*queue*/, const Round& round) override {
    cut_into_shares(round);
    workers_.share_out(
        ends_.size() - 1,
        [&](BlockWorker& worker, std::size_t share) {
          worker.decode(round, ends_[share], ends_[share + 1]);
        },
        make_, osd_);
    if (round.blocks != round.frames) end_frames(threads_, round, 2);
  }

 private:
  // Small blocks go several to a thread, which can then fill its lanes with them.
  void cut_into_shares(const Round& round) {
    ends_.assign(1, 0);
    std::tuple<std::uint32_t, const StandardLdpc*, std::uint32_t> last;
    std::size_t room = 0;
    for (const DeviceSegment& segment : round.segments) {
      const CodeBlock& block = *segment.block;
      const std::tuple kind(block.k, block.ldpc, segment.facts.workspaces.iterations);
      if (std::exchange(last, kind) != kind) room = 0;
      const std::size_t bits_in_a_share = block.ldpc != nullptr ? 4096 : 2047;
      for (std::uint32_t i = 0; i < segment.facts.workspaces.count; ++i, --room) {
        if (room == 0) {
          room = std::clamp<std::size_t>(std::bit_floor(bits_in_a_share / block.k), 1,
                                         kMostBlocksAtOnce);
          ends_.push_back(ends_.back());
        }
        ++ends_.back();
      }
    }
  }

  MakeBlockDecoder make_;
  std::unique_ptr<BlockOsdTables> osd_;
  ThreadPool& threads_;
  Workers<BlockWorker> workers_{threads_};
  // Each share's blocks start where those of the one before end.
  std::vector<std::uint32_t> ends_;
};

}  // namespace

std::unique_ptr<BlockKernel> make_host_block_kernel(const KernelRequest& request,
                                                    MakeBlockDecoder make) {
  return std::make_unique<HostBlockKernel>(request, std::move(make));
}

}  // namespace parifold
