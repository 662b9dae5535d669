#include "backends/gpu/streamed_kernel.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/frame_limit.hpp"
#include "core/errors.hpp"
#include "plan/ldpc/tie_search.h"

namespace parifold {
namespace {

// Neighbouring threads read this many lanes of one node at once, which is what brings the memory to
// its limit.
constexpr std::size_t kRowOfLanes = 256;
// With fewer edges than this in a step, the gaps between launches show.
constexpr std::size_t kEdgesForAStep = std::size_t{1} << 28;

// Rows start on the boundaries of sectors and, if they are long, of cache lines.
std::size_t padded(std::size_t lanes) {
  return lanes <= 64 ? std::bit_ceil(std::max<std::size_t>(lanes, 8)) : round_up(lanes, 64);
}

// To change a few frames of a long code touches nearly as much memory as to change them all, and
// can cost a sixth of an iteration. So they wait for one another, the longer the cheaper that is.
std::uint32_t period_for(const LdpcPlan& plan) {
  if (plan.n <= kLongestShortCode) return 1;
  return plan.edges < std::size_t{4} * plan.n ? 3 : 2;
}

}  // namespace

StreamedKernel::StreamedKernel(Device& device, const LdpcPlan& plan, const DecoderOptions& options,
                               std::size_t other_bytes, std::size_t parts)
    : tables_(device),
      memory_(device),
      rules_(plan.rules),
      is_compact_(options.precision == Precision::automatic),
      checks_(upload(plan.checks)),
      variables_(upload(plan.variables)),
      sources_(tables_.upload(plan.sources)),
      device_(device),
      posterior_bytes_(std::size_t{plan.n} * (is_compact_ ? 2 : 4)),
      message_bytes_(std::size_t{plan.edges} * (is_compact_ ? 1 : 4)),
      lane_bytes_((rules_.flooding ? 2 : 1) * posterior_bytes_ + message_bytes_ + other_bytes),
      waiting_bytes_(2 * sizeof(float) * plan.n),
      period_(period_for(plan)) {
  const std::size_t wanted =
      std::max<std::size_t>(kEdgesForAStep / (std::size_t{plan.edges} + plan.n), 1);
  most_lanes_ = fitted_to_memory(
      FrameLimit(options).cap(std::min(round_up(wanted, parts * kRowOfLanes), kMostLanes)));
}

void StreamedKernel::decode(Queue queue, const Batch& batch) {
  begin(queue, batch.frames);
  run(queue, batch, nullptr);
}

std::size_t StreamedKernel::begin(Queue queue, std::size_t frames) {
  std::size_t lanes = std::min(frames, most_lanes_);
  if (padded(lanes) > allocated_lanes_) {
    memory_.release();
    allocated_lanes_ = 0;
    // Others may have taken memory since the decoder was built.
    if (const std::size_t fitted = fitted_to_memory(lanes); fitted < lanes)
      most_lanes_ = lanes = fitted;
    const std::size_t row = padded(lanes);
    posteriors_ = memory_.zeros<std::byte>(row * posterior_bytes_, queue);
    if (rules_.flooding) priors_ = memory_.zeros<std::byte>(row * posterior_bytes_, queue);
    messages_ = memory_.zeros<std::byte>(row * message_bytes_, queue);
    allocate(queue, row);
    allocated_lanes_ = row;
  }
  empty_lanes(queue, static_cast<std::uint32_t>(padded(lanes)), static_cast<std::uint32_t>(lanes));
  return lanes;
}

// The host stays one step ahead of the device, and learns how far that has come from one counter.
void StreamedKernel::run(Queue queue, const Batch& batch, FrameFeed* feed) {
  auto* const reports = static_cast<std::uint64_t*>(reports_.get());
  const std::uint32_t iterations = rules_.limited_to(batch.iterations).iterations;
  const std::uint32_t period = rules_.early_stop ? period_ : iterations;
  std::size_t next_open = 0;
  std::size_t opened = 0;
  bool was_open = false;
  std::size_t admitted = 0;
  for (std::size_t number = 0, finished = 0; finished < batch.frames; ++number) {
    const bool is_open = number == next_open;
    const StreamedStep step{
        .available = feed != nullptr ? feed->arrived() : batch.frames,
        .is_open = is_open,
        .may_end_frames = is_open || next_open - number == period - iterations % period};
    if (number != 0) iterate(queue, batch, step);
    refill(queue, batch, step);
    if (rules_.breaks_ties && number >= FIRST_TIE_SEARCH) break_ties(queue, batch);
    const std::size_t last = (opened + 1) % 2;
    if (is_open) {
      device_.copy(queue, &reports[opened % 2], progress(), sizeof *reports);
      device_.record(queue, *step_done_[opened++ % 2]);
      next_open += period;
      admitted = step.available;
    }
    if (!std::exchange(was_open, is_open)) continue;
    if (feed != nullptr) feed->upload_during(*step_done_[last]);
    device_.wait(*step_done_[last]);
    finished = reports[last];
    if (feed != nullptr) feed->release_up_to(finished);
    // Empty lanes need not wait for the period to end.
    if (finished == admitted) next_open = number + 1;
  }
  device_.finish(queue);
}

DeviceNodeTable StreamedKernel::upload(const NodeTable& table) {
  return {tables_.upload(table.groups), tables_.upload(table.nodes), tables_.upload(table.links),
          static_cast<std::uint32_t>(table.groups.size())};
}

std::size_t StreamedKernel::fitted_to_memory(std::size_t lanes) const {
  const std::size_t free = device_.free_bytes() / 8 * 7;
  const auto needed = [&] { return padded(lanes) * lane_bytes_ + lanes * waiting_bytes_; };
  while (lanes > 1 && needed() > free) lanes = padded(lanes) > 64 ? padded(lanes) - 64 : lanes / 2;
  if (needed() > free)
    fail_device("this code needs {} MB of device memory, and {} MB is free", needed() >> 20,
                free >> 20);
  return lanes;
}

}  // namespace parifold
