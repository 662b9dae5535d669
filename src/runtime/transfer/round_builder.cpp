#include "runtime/transfer/round_builder.hpp"

#include <algorithm>
#include <type_traits>

namespace parifold {
namespace {

// The part's own frames, with host arrays replaced by their places on the device.
Batch device_batch(const JobPart& part, Parcel& parcel) {
  Batch batch = part.of->job->batch.part(part.first, part.frames);
  std::size_t index = 0;
  batch.for_each_array([&]<class T>(FrameArray<T>& array) {
    if (!part.of->on_host[index++]) return;
    const std::span<T> host(array.data, part.frames * array.stride);
    if constexpr (std::is_const_v<T>) {
      array.data = parcel.input(host);
    } else {
      array.data = parcel.output(host);
    }
  });
  return batch;
}

std::vector<std::uint16_t> buffer_places(const CodeBlock& block) {
  std::vector<std::uint16_t> places(block.variables, 0xFFFF);
  std::uint16_t place = 0;
  for (const std::uint16_t variable : *block.order) places[variable] = place++;
  return places;
}

}  // namespace

Round RoundBuilder::build(std::span<const JobPart> parts, Parcel& parcel) {
  do {
    lay_out(parts, parcel);
  } while (!parcel.make_room());
  return round_;
}

void RoundBuilder::reserve(const CallLimits& limits, Parcel& parcel) {
  jobs_.reserve(limits.frames);
  series_.reserve(limits.blocks);
  groups_.reserve(limits.blocks);
  const std::size_t tables =
      limits.frames * sizeof(RoundJob) + limits.blocks * (sizeof(BlockSeries) + sizeof(BlockGroup));
  const std::size_t scratch = kernel_.workspace_bytes_for(limits);
  parcel.reserve(3 * (limits.frames + 1),
                 tables + (limits.sent_bits + limits.frames) * sizeof(float),
                 limits.message_bits / 8 + limits.blocks * (sizeof(Outcome) + 2), scratch);
}

void RoundBuilder::upload_tables(const CodeBlock& block) {
  kernel_.group_for(block, false);
  places_of(block);
}

bool RoundBuilder::has_too_many_tables() const {
  constexpr std::size_t kMostTables = 2048;
  return places_.size() > kMostTables;
}

void RoundBuilder::lay_out(std::span<const JobPart> parts, Parcel& parcel) {
  parcel.clear();
  round_ = {};
  jobs_.clear();
  series_.clear();
  groups_.clear();
  for (const JobPart& part : parts) add_job(part, parcel);
  for (BlockGroup& group : groups_) {
    group.workspaces = parcel.scratch<std::byte>(std::size_t{group.blocks} * group.workspace_bytes);
    round_.most_variables_in_a_block = std::max(round_.most_variables_in_a_block, group.variables);
  }
  kernel_.form_ctas(groups_, round_);
  round_.jobs = parcel.input<RoundJob>(jobs_);
  round_.series = parcel.input<BlockSeries>(series_);
  round_.groups = parcel.input<BlockGroup>(groups_);
  round_.job_count = static_cast<std::uint32_t>(jobs_.size());
  round_.group_count = static_cast<std::uint32_t>(groups_.size());
}

void RoundBuilder::add_job(const JobPart& part, Parcel& parcel) {
  const FrameLayout& layout = *part.of->job->layout;
  RoundJob& job = jobs_.emplace_back();
  job.batch = device_batch(part, parcel);
  job.first_frame = round_.frames;
  job.first_block = round_.blocks;
  job.first_series = static_cast<std::uint32_t>(series_.size());
  job.blocks = static_cast<std::uint32_t>(layout.blocks.size());
  job.variables = layout.variables;
  job.transport_crc = layout.transport_crc;

  const Batch& batch = job.batch;
  const bool soft = batch.soft || batch.extrinsic;
  if (part.of->harq != nullptr) job.harq = part.of->harq->arrays(part.first);
  round_.compares |= job.harq.passed != nullptr && !job.harq.fresh;
  if (batch.bits && !batch.selection.is_message) {
    job.unpacked = {parcel.scratch<std::uint8_t>(part.frames * batch.selection.count),
                    batch.selection.count};
    job.selects_sent = batch.selection.positions != nullptr;
    round_.unpacked = true;
  }
  add_series(layout, part.frames, soft);

  round_.soft |= soft;
  round_.frames += static_cast<std::uint32_t>(part.frames);
  round_.blocks += static_cast<std::uint32_t>(part.frames * job.blocks);
  round_.most_blocks_in_a_frame = std::max(round_.most_blocks_in_a_frame, job.blocks);
}

void RoundBuilder::add_series(const FrameLayout& layout, std::size_t frames, bool soft) {
  std::uint32_t payload_so_far = 0;
  for (const CodeBlock& block : layout.blocks) {
    const std::uint32_t group = group_of(block, soft);
    const auto payload_bits = static_cast<std::uint32_t>(layout.payload_bits(block));
    series_.push_back({.group = group,
                       .first_workspace = groups_[group].blocks,
                       .places = places_of(block),
                       .buffer_size = static_cast<std::uint32_t>(block.order->size()),
                       .start = block.start,
                       .sent = block.sent,
                       .columns = block.columns,
                       .fillers = block.fillers,
                       .first_filler = static_cast<std::uint32_t>(block.first_filler()),
                       .first_content = static_cast<std::uint32_t>(block.first_content()),
                       .first_sent = block.first_sent,
                       .first_variable = block.first_variable,
                       .first_payload_bit = payload_so_far,
                       .payload_bits = payload_bits,
                       .fitted = fitted_variables(block),
                       .needs_evidence = kernel_.needs_evidence(block)});
    round_.compares |= series_.back().needs_evidence;
    groups_[group].blocks += static_cast<std::uint32_t>(frames);
    payload_so_far += payload_bits;
  }
}

std::uint32_t RoundBuilder::group_of(const CodeBlock& block, bool soft) {
  const BlockGroup group = kernel_.group_for(block, soft);
  // Blocks of one kind tend to come together, so the search starts from the last group.
  for (auto index = static_cast<std::uint32_t>(groups_.size()); index-- > 0;) {
    if (groups_[index].is_like(group)) return index;
  }
  groups_.push_back(group);
  return static_cast<std::uint32_t>(groups_.size() - 1);
}

BufferPlaces RoundBuilder::places_of(const CodeBlock& block) {
  const SendingOrder& order = *block.order;
  if (block.order_is_a_run) {
    return {.first = order.front(),
            .gap = static_cast<std::uint32_t>(order.back() + 1 - order.front() - order.size()),
            .after_gap = block.k};
  }
  auto& places = places_[{block.k, block.fillers, order.size(), order[0], order[1 % order.size()]}];
  if (!places) places = device_.upload<std::uint16_t>(buffer_places(block));
  return {.table = static_cast<const std::uint16_t*>(places.get())};
}

}  // namespace parifold
