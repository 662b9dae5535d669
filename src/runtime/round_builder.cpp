#include "runtime/round_builder.hpp"

#include <algorithm>
#include <type_traits>

#include "plan/turbo_tables.hpp"

namespace parifold {
namespace {

// The part's own frames, with host arrays replaced by their places on the device.
Batch device_batch(const JobPart& part, Parcel& parcel) {
  Batch batch = part.of->job->batch;
  batch.frames = part.frames;
  std::size_t index = 0;
  batch.for_each_array([&]<class T>(FrameArray<T>& array) {
    if (array) array.data = array[part.first];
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

// Two blocks share each window's thread.
std::uint32_t teams_for(const BlockGroup& group, std::uint32_t threads) {
  return static_cast<std::uint32_t>(
      ceil_div(ceil_div(group.slot_count, 2), threads / group.windows()));
}

}  // namespace

TurboRound RoundBuilder::build(std::span<const JobPart> parts, Parcel& parcel) {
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
  // Beyond its message, a block has CRCs, fillers and the rest of its last window.
  constexpr std::uint32_t kExtraWindows = 4;
  const std::size_t slots = limits.blocks * turbo::Slot::bytes(kExtraWindows, false) +
                            ceil_div(limits.message_bits, turbo::kLargestBlock) *
                                turbo::Slot::bytes(turbo::kLargestTeam, false);
  parcel.reserve(3 * (limits.frames + 1), tables + limits.sent_bits * sizeof(float),
                 limits.message_bits / 8 + limits.blocks * (sizeof(Outcome) + 2), slots);
}

void RoundBuilder::upload_tables(const CodeBlock& block) {
  addresses_of(block);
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
    group.slots = parcel.scratch<std::byte>(std::size_t{group.slot_count} *
                                            turbo::Slot::bytes(group.windows(), group.soft));
    round_.largest_k = std::max(round_.largest_k, group.k);
  }
  form_teams();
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
  job.sent = layout.sent;
  job.variables = layout.variables;
  job.transport_crc = layout.transport_crc;

  const Batch& batch = job.batch;
  const bool soft = batch.soft || batch.extrinsic;
  if (part.of->harq != nullptr) job.harq = part.of->harq->arrays(part.first);
  if (part.of->harq != nullptr || (batch.format.auto_scale && (soft || rules_.log_map))) {
    job.gains = parcel.scratch<float>(part.frames);
    round_.gains = true;
  }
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
                       .first_slot = groups_[group].slot_count,
                       .places = places_of(block),
                       .buffer_size = static_cast<std::uint32_t>(block.order->size()),
                       .start = block.start,
                       .sent = block.sent,
                       .fillers = block.fillers,
                       .first_sent = block.first_sent,
                       .first_variable = block.first_variable,
                       .first_payload_bit = payload_so_far,
                       .payload_bits = payload_bits});
    groups_[group].slot_count += static_cast<std::uint32_t>(frames);
    payload_so_far += payload_bits;
  }
}

std::uint32_t RoundBuilder::group_of(const CodeBlock& block, bool soft) {
  const std::uint32_t warm_up = turbo::warm_up_octets(block);
  // Blocks of one kind tend to come together, so the search starts from the last group.
  for (auto index = static_cast<std::uint32_t>(groups_.size()); index-- > 0;) {
    const BlockGroup& group = groups_[index];
    if (group.k == block.k && group.crc == block.crc && group.soft == soft &&
        group.warm_up == warm_up)
      return index;
  }
  groups_.push_back({.k = block.k,
                     .crc = block.crc,
                     .soft = soft,
                     .warm_up = warm_up,
                     .addresses = addresses_of(block)});
  return static_cast<std::uint32_t>(groups_.size() - 1);
}

const turbo::Octet* RoundBuilder::addresses_of(const CodeBlock& block) {
  auto& addresses = addresses_[block.k];
  if (!addresses) addresses = device_.upload<turbo::Octet>(turbo::step_addresses(block));
  return static_cast<const turbo::Octet*>(addresses.get());
}

const std::uint16_t* RoundBuilder::places_of(const CodeBlock& block) {
  if (block.sends_all_in_order) return nullptr;
  auto& places = places_[{block.k, block.fillers, block.order->size()}];
  if (!places) places = device_.upload<std::uint16_t>(turbo::buffer_places(block));
  return static_cast<const std::uint16_t*>(places.get());
}

// A team lasts as long as its slowest block, so a larger one must leave clearly fewer threads idle.
void RoundBuilder::form_teams() {
  constexpr std::uint32_t kStep = 32;
  const auto least =
      static_cast<std::uint32_t>(round_up(turbo::windows_of(round_.largest_k), kStep));
  std::size_t best = 0;
  for (std::uint32_t threads = least; threads <= turbo::kLargestTeam; threads += kStep) {
    std::size_t in_all = 0;
    for (const BlockGroup& group : groups_)
      in_all += std::size_t{threads} * teams_for(group, threads);
    if (threads != least && in_all >= best - best / 8) continue;
    best = in_all;
    round_.team_threads = threads;
  }
  for (BlockGroup& group : groups_) {
    group.first_team = round_.teams;
    round_.teams += teams_for(group, round_.team_threads);
  }
}

}  // namespace parifold
