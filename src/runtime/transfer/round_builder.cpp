#include "runtime/transfer/round_builder.hpp"

#include "plan/block_tables.hpp"
#include "runtime/harq/harq_state.hpp"
#include "stages/pipeline.h"

namespace parifold {
namespace {

std::uint32_t selection_of(const Batch& batch) {
  if (!batch.bits) return SELECTS_NOTHING;
  if (batch.selection.is_message) return SELECTS_MESSAGE;
  return batch.selection.positions != nullptr ? SELECTS_SENT : SELECTS_VARIABLES;
}

}  // namespace

void RoundBuilder::begin() {
  kernel_ = nullptr;
  round_ = {};
  demappings_.clear();
  projection_.reset();
  jobs_.clear();
  segments_.clear();
  groups_.clear();
}

void RoundBuilder::add(const CheckedJob& job, std::size_t first_frame, std::size_t frames,
                       Transfer& transfer) {
  DeviceJob& part = jobs_.emplace_back();
  part.batch = transfer.stage(job, first_frame, frames);
  if (job.constellation) add_demapping(job, part.batch, transfer);
  if (job.layout == nullptr) return add_later_stages(job, part.batch, transfer);

  kernel_ = static_cast<BlockKernel*>(job.kernel);
  part.first_frame = round_.frames;
  part.first_segment = static_cast<std::uint32_t>(segments_.size());
  round_.frames += static_cast<std::uint32_t>(frames);
  if (job.harq != nullptr) job.harq->describe(first_frame, part);
  common::JobFacts& facts = part.facts;
  facts.frame = job.layout->facts;
  facts.selection = selection_of(job.batch);
  facts.selected = job.batch.selection.count;
  const bool soft = job.batch.soft || job.batch.extrinsic;
  const std::uint32_t stages =
      stages_of_job(facts, job.batch.format, soft, !job.layout->blocks.front().sent_flips.empty());
  facts.results_at = transfer.scratch(frames * facts.frame.blocks * sizeof(common::BlockResult));
  if ((stages & STAGE(convert_input)) != 0)
    facts.converted_at = transfer.scratch(frames * facts.frame.sent * sizeof(float));
  if (facts.selection > SELECTS_MESSAGE)
    facts.unpacked_at = transfer.scratch(frames * facts.selected);
  add_segments(*job.layout, stages, soft);
}

// The batch gets the LLRs in place of the symbols.
void RoundBuilder::add_demapping(const CheckedJob& job, Batch& batch, Transfer& transfer) {
  const std::size_t sent = job.of_symbols.sent;
  const std::span candidates(model_of(*job.constellation).candidates);  // NOLINT(*-optional-access)
  demappings_.push_back({job.of_symbols, static_cast<std::uint32_t>(batch.frames), batch.input.data,
                         batch.noise.data, transfer.input(candidates).data(),
                         transfer.scratch_array<common::SignalLevel>(batch.frames),
                         transfer.scratch_array<float>(batch.frames * sent)});
  batch.input = {reinterpret_cast<const std::byte*>(demappings_.back().llrs), sent * sizeof(float)};
  batch.noise = {};
}

// The batch of a plain matrix gets the outputs that those stages read.
void RoundBuilder::add_later_stages(const CheckedJob& job, Batch& batch, Transfer& transfer) {
  if (job.has_osd && !batch.outcomes)
    batch.outcomes = {transfer.scratch_array<Outcome>(batch.frames), 1};
  if (job.observables.flips == nullptr) return;
  const std::size_t bytes = packed_bytes(job.observables.faults);
  projection_ = {job.observables,
                 {transfer.scratch_array<std::uint8_t>(batch.frames * bytes), bytes},
                 batch.bits};
  batch.bits = projection_->faults;
  batch.selection.count = job.observables.faults;
}

void RoundBuilder::add_segments(const FrameLayout& layout, std::uint32_t stages, bool soft) {
  const DeviceJob& job = jobs_.back();
  std::uint32_t payload_so_far = 0;
  for (std::uint32_t first = 0, end = 0; first < layout.blocks.size(); first = end) {
    const CodeBlock& block = layout.blocks[first];
    while (end < layout.blocks.size() && are_alike(layout.blocks[end], block)) ++end;
    DeviceSegment& segment = segments_.emplace_back(tables_of(block, *kernel_));
    segment.job = static_cast<std::uint32_t>(jobs_.size() - 1);
    BlockGroup group = kernel_->group_for(block, soft);
    group.workspaces.iterations = job.batch.iterations;
    segment.group = number_of(group);
    segment.first_block = round_.blocks;

    common::Segment& facts = segment.facts = segment_of(layout, block);
    facts.stages = kernel_->stages_for(block, stages);
    facts.first_index = first;
    facts.blocks = end - first;
    facts.first_payload_bit = payload_so_far;
    payload_so_far += facts.blocks * facts.payload_bits;
    // Its workspaces count from those of its group, until that has a place.
    Workspaces& of_group = groups_[segment.group].workspaces;
    facts.workspaces = of_group;
    facts.workspaces.at = std::size_t{of_group.count} * of_group.bytes;
    facts.workspaces.count = static_cast<std::uint32_t>(job.batch.frames * facts.blocks);
    of_group.count += facts.workspaces.count;

    round_.blocks += facts.workspaces.count;
    round_.stages |= facts.stages;
    round_.most_variables_in_a_block = std::max(round_.most_variables_in_a_block, block.variables);
  }
  round_.soft |= soft;
}

std::uint32_t RoundBuilder::number_of(const BlockGroup& group) {
  const auto kind_of = [](const BlockGroup& some) {
    const Workspaces& sizes = some.workspaces;
    return std::tuple(some.tables, sizes.k, sizes.variables, sizes.crc, sizes.soft, sizes.warm_up,
                      sizes.iterations);
  };
  // Blocks of one kind tend to come together, so the search starts from the last group.
  for (auto index = static_cast<std::uint32_t>(groups_.size()); index-- > 0;) {
    if (kind_of(groups_[index]) == kind_of(group)) return index;
  }
  groups_.push_back(group);
  return static_cast<std::uint32_t>(groups_.size() - 1);
}

const Round& RoundBuilder::end(Transfer& transfer) {
  round_.jobs = jobs_;
  if (kernel_ == nullptr) return round_;
  for (BlockGroup& group : groups_)
    group.workspaces.at =
        transfer.scratch(std::size_t{group.workspaces.count} * group.workspaces.bytes);
  for (DeviceSegment& segment : segments_)
    segment.facts.workspaces.at += groups_[segment.group].workspaces.at;
  kernel_->number_ctas(groups_);
  round_.segments = segments_;
  round_.groups = groups_;
  round_.crcs = static_cast<const CrcTables*>(crcs_.get());
  round_.memory = transfer.memory();
  if (device_.reads_round_tables())
    round_.on_device = {transfer.input(round_.jobs), transfer.input(round_.segments),
                        transfer.input(round_.groups), round_.crcs, round_.memory};
  return round_;
}

void RoundBuilder::reserve(const CallLimits& limits, BlockKernel& kernel, const CodeBlock& largest,
                           Transfer& transfer) {
  demappings_.reserve(limits.frames);
  jobs_.reserve(limits.frames);
  segments_.reserve(limits.blocks);
  groups_.reserve(limits.blocks);
  const std::size_t tables = limits.frames * sizeof(DeviceJob) +
                             limits.blocks * (sizeof(DeviceSegment) + sizeof(BlockGroup));
  const std::size_t values = (limits.sent_bits + limits.frames) * sizeof(float);
  // A small block's workspace is up to this much more than its share of the largest one's.
  constexpr std::size_t kMoreForABlock = 1024;
  const std::size_t scratch =
      limits.variables * kernel.group_for(largest, false).workspaces.bytes / largest.variables +
      limits.blocks * kMoreForABlock + values;
  transfer.reserve(3 * (limits.frames + 1), tables + values,
                   limits.message_bits / 8 + limits.blocks * (sizeof(Outcome) + 2), scratch);
}

DeviceSegment RoundBuilder::tables_of(const CodeBlock& block, const BlockKernel& kernel) {
  if (!crcs_) crcs_ = device_.upload(crc_tables());
  auto& code = codes_[{{block.ldpc, block.bch, block.interleaver.data(), block.message_flips.data(),
                        block.sent_flips.data()},
                       block.trellis.parity_taps}];
  if (!code) code = device_.upload<std::uint8_t>(make_code_tables(block));
  DeviceSegment segment{.block = &block,
                        .code = static_cast<const common::CodeTables*>(code.get())};
  if (block.order.is_a_run() || !kernel.needs_buffer_places()) return segment;

  auto& places = places_[{block.variables, block.order.hash_of_table()}];
  if (!places) {
    std::vector<std::uint16_t> table;
    list_buffer_places(block, table);
    places = device_.upload<std::uint16_t>(table);
  }
  segment.places = static_cast<const std::uint16_t*>(places.get());
  return segment;
}

}  // namespace parifold
