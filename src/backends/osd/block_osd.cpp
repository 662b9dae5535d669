#include "backends/host/workers.hpp"
#include "backends/osd/host_copies.hpp"
#include "backends/osd/host_osd.hpp"
#include "backends/osd/osd.hpp"
#include "codes/outer/bch.hpp"

namespace parifold {
namespace {

struct FailedBlock {
  const CodeBlock* block;
  // Its segment's, in the host's copy of the round's memory.
  Workspaces workspaces;
  std::uint32_t index;
};

bool passes(const CodeBlock& block, const std::uint8_t* bits) {
  if (block.bch == nullptr) return crc_of(block.crc, bits, block.end_of_content()) == 0;
  const common::BchRemainder remainder = bch_remainder(&block.bch->tables(), bits, block.k);
  return std::ranges::all_of(remainder.words, std::logical_not());
}

class BlockOsd : public PostProcessor {
 public:
  explicit BlockOsd(const KernelRequest& request)
      : device_(request.device),
        workers_(request.threads),
        plan_(request.plan.matrix()),
        order_(request.plan.osd_order()) {}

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
      for (std::uint32_t index = 0; index < workspaces.count; ++index) {
        const BlockState& state = *state_at(memory, workspaces, index);
        if (state.passed == 0 && state.unsatisfied != 0)
          failed_.push_back({segment.block, workspaces, index});
      }
    }
    if (failed_.empty()) return;
    // A decoder of jobs has a hundred matrices, and may never need most of them.
    if (!tables_) tables_ = std::make_unique<HostOsdTables>(*plan_, order_);
    workers_.share_out(
        failed_.size(), [&](HostOsd& osd, std::size_t i) { decode(osd, failed_[i], memory); },
        *tables_);
    copies_.write_back(queue);
  }

 private:
  void decode(HostOsd& osd, const FailedBlock& failed, std::uint8_t* memory) const {
    const CodeBlock& block = *failed.block;
    Batch batch = batch_of(failed.workspaces, memory);
    batch.format.sizes = {plan_->n, plan_->k, 0};
    std::uint8_t* const bits = batch.bits[failed.index];
    const auto test = [&](std::span<const std::uint8_t> word) {
      pack_bits(bits, block.k, [&](std::size_t i) { return word[i] != 0; });
      return passes(block, bits);
    };
    const auto test_bits = static_cast<std::uint32_t>(
        block.bch != nullptr ? block.bch->parity_bits() : length_of(block.crc));
    const HostOsd::Finding finding = osd.decode(batch, failed.index, {std::cref(test), test_bits});
    if (finding == HostOsd::Finding::none) return;

    const std::span<const std::uint8_t> word = osd.word();
    pack_bits(bits, block.k, [&](std::size_t i) { return word[i] != 0; });
    float* const posteriors = batch.soft[failed.index];
    for (std::size_t i = 0; i < word.size(); ++i)
      posteriors[i] = common::with_sign_of(word[i] != 0, posteriors[i]);
    BlockState& state = *state_at(memory, failed.workspaces, failed.index);
    state.is_from_osd = 1;
    state.unsatisfied = finding == HostOsd::Finding::confirmed ? 0 : 1;
  }

  Device& device_;
  Workers<HostOsd> workers_;
  std::shared_ptr<const LdpcPlan> plan_;
  std::uint32_t order_;
  std::unique_ptr<HostOsdTables> tables_;
  HostCopies copies_{device_};
  std::vector<FailedBlock> failed_;
};

}  // namespace

std::unique_ptr<PostProcessor> make_block_osd(const KernelRequest& request) {
  return std::make_unique<BlockOsd>(request);
}

}  // namespace parifold
