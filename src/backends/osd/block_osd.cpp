#include "backends/osd/block_osd.hpp"

#include "backends/host/workers.hpp"
#include "backends/osd/host_copies.hpp"
#include "backends/osd/osd.hpp"
#include "codes/outer/bch.hpp"

namespace parifold {
namespace {

bool passes(const CodeBlock& block, const std::uint8_t* bits) {
  if (block.bch == nullptr) return crc_of(block.crc, bits, block.end_of_content()) == 0;
  const common::BchRemainder remainder = bch_remainder(&block.bch->tables(), bits, block.k);
  return std::ranges::all_of(remainder.words, std::logical_not());
}

class RoundOsd : public PostProcessor {
 public:
  RoundOsd(const KernelRequest& request, const InputFormat& format)
      : device_(request.device),
        format_(format),
        tables_(request.plan.options),
        workers_(request.threads) {}

  void run(Queue queue, const Round& round) override {
    const std::size_t start = round.groups.front().workspaces.at;
    const Workspaces& last = round.groups.back().workspaces;
    const std::size_t bytes = last.at + std::size_t{last.count} * last.bytes - start;
    copies_.begin(bytes);
    std::uint8_t* const memory = copies_.fetch(queue, round.memory + start, bytes);
    device_.finish(queue);

    failed_.clear();
    for (const DeviceSegment& segment : round.segments) {
      Workspaces workspaces = segment.facts.workspaces;
      workspaces.at -= start;
      const Batch batch = batch_of(workspaces, memory);
      for (std::uint32_t i = 0; i < workspaces.count; ++i) {
        BlockState* const state = state_at(memory, workspaces, i);
        if (BlockOsd::is_needed(*state))
          failed_.push_back(
              {segment.block, batch.input[i], state, batch.soft ? batch.soft[i] : nullptr});
      }
    }
    if (failed_.empty()) return;
    const auto decode = [&](BlockOsd& osd, std::size_t i) {
      const auto& [block, llrs, state, posteriors] = failed_[i];
      osd.decode(*block, format_, llrs, *state, posteriors);
    };
    workers_.share_out(failed_.size(), decode, tables_);
    copies_.write_back(queue);
  }

 private:
  // In the host's copy of the round's memory.
  struct FailedBlock {
    const CodeBlock* block;
    const void* llrs;
    BlockState* state;
    float* posteriors;
  };

  Device& device_;
  InputFormat format_;
  BlockOsdTables tables_;
  Workers<BlockOsd> workers_;
  HostCopies copies_{device_};
  std::vector<FailedBlock> failed_;
};

}  // namespace

const HostOsdTables& BlockOsdTables::of(const CodeBlock& block) const {
  const std::lock_guard lock(mutex_);
  return matrices_.try_emplace(block.ldpc, Plan(block, options_)).first->second.tables;
}

void BlockOsd::decode(const CodeBlock& block, const InputFormat& format, const void* llrs,
                      BlockState& state, float* posteriors) {
  HostOsd& osd = searches_.try_emplace(block.ldpc, tables_.of(block)).first->second;
  Batch batch;
  batch.format = format;
  batch.format.sizes = {block.variables, block.k, 0};
  batch.input.data = static_cast<const std::byte*>(llrs);
  std::uint8_t* const bits = bits_after(&state);
  const auto take_bits = [&](std::span<const std::uint8_t> word) {
    pack_bits(bits, block.k, [&](std::size_t i) { return word[i] != 0; });
  };
  const auto test = [&](std::span<const std::uint8_t> word) {
    take_bits(word);
    return passes(block, bits);
  };
  const auto test_bits = static_cast<std::uint32_t>(block.bch != nullptr ? block.bch->parity_bits()
                                                                         : length_of(block.crc));
  const HostOsd::Finding finding = osd.decode(batch, 0, {std::cref(test), test_bits});
  if (finding == HostOsd::Finding::none) return;

  take_bits(osd.word());
  for (std::size_t i = 0; posteriors != nullptr && i < block.variables; ++i)
    posteriors[i] = common::with_sign_of(osd.word()[i] != 0, posteriors[i]);
  state.is_from_osd = 1;
  state.unsatisfied = finding == HostOsd::Finding::confirmed ? 0 : 1;
}

std::unique_ptr<PostProcessor> make_block_osd(const KernelRequest& request,
                                              const InputFormat& format) {
  return request.plan.options.osd ? std::make_unique<RoundOsd>(request, format) : nullptr;
}

}  // namespace parifold
