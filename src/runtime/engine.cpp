#include "runtime/engine.hpp"

#include <bit>

#include "core/errors.hpp"
#include "runtime/harq/harq_state.hpp"

namespace parifold {
namespace {

constexpr std::size_t kQueues = 4;

RoundLoad load_of_a_frame(const CheckedJob& job) {
  RoundLoad load{.frames = 1, .variables = 1, .host_bytes = 0};
  // With much repetition, the arrays for the sent bits need more memory than the workspaces do.
  if (job.layout != nullptr)
    load.variables = std::max(job.layout->facts.variables, job.layout->facts.sent / 2);
  std::size_t index = 0;
  Batch(job.batch).for_each_array([&](const auto& array) {
    if (job.on_host[index++]) load.host_bytes += array.frame_bytes();
  });
  return load;
}

std::size_t frames_within(const RoundLoad& room, const RoundLoad& frame) {
  const std::size_t count = std::min(room.frames, room.variables / frame.variables);
  return frame.host_bytes == 0 ? count : std::min(count, room.host_bytes / frame.host_bytes);
}

}  // namespace

Engine::Engine(std::shared_ptr<Device> device, std::size_t most_frames)
    : device_(std::move(device)),
      most_frames_(most_frames != 0 ? most_frames : RoundLoad().frames),
      builder_(*device_) {
  const ActiveDevice active(*device_);
  harq_copied_ = device_->make_event();
  // The CPU has ended each round before the next one starts.
  const std::size_t queues = device_->is_gpu() ? kQueues : 1;
  transfers_.reserve(queues);
  while (transfers_.size() < queues) transfers_.emplace_back(*device_);
}

Engine::~Engine() {
  const ActiveDevice active(*device_);
  // The caller may have destroyed it.
  stream_.reset();
  abandon();
}

void Engine::submit(std::span<CheckedJob> jobs) {
  if (jobs.empty()) return;
  const ActiveDevice active(*device_);
  for (CheckedJob& job : jobs) locate_arrays(job);
  const std::optional<void*> stream = jobs.front().batch.stream;
  stream_ = stream ? std::optional(Queue{*stream}) : std::nullopt;
  frames_that_fit_.reset();
  try {
    if (builder_.has_too_many_tables()) {
      for (Transfer& transfer : transfers_) transfer.finish();
      builder_.forget_tables();
    }
    bring_harq_buffers(jobs);
    for (NextFrame next; next.job < jobs.size();) {
      if (StreamedKernel* const kernel = jobs[next.job].kernel->as_streamed()) {
        run_streamed(jobs[next.job++], *kernel);
      } else {
        next = launch_round(jobs, next);
      }
    }
    for (const CheckedJob& job : jobs) {
      if (stream_ && job.harq != nullptr) job.harq->written_in(*stream_);
    }
  } catch (...) {
    abandon();
    throw;
  }
}

void Engine::wait() {
  // Calls on a stream go on round the queues, so as not to wait for the one before.
  if (stream_) return;
  const ActiveDevice active(*device_);
  try {
    for (std::size_t i = 0; i < transfers_.size(); ++i)
      transfers_[(turn_ + i) % transfers_.size()].collect();
  } catch (...) {
    abandon();
    throw;
  }
  turn_ = 0;
}

void Engine::load_tables(const CodeBlock& block, BlockKernel& kernel) {
  const ActiveDevice active(*device_);
  kernel.group_for(block, false);
  builder_.tables_of(block, kernel);
}

void Engine::reserve(const CallLimits& limits, BlockKernel& kernel, const CodeBlock& largest) {
  const ActiveDevice active(*device_);
  for (Transfer& transfer : transfers_) builder_.reserve(limits, kernel, largest, transfer);
}

void Engine::locate_arrays(CheckedJob& job) {
  std::size_t index = 0;
  job.batch.for_each_array(
      [&](const auto& array) { job.on_host[index++] = array && !device_->holds(array.data); });
  if (job.batch.stream && job.on_host.any())
    refuse("a call on the caller's stream needs every buffer in device memory");
  // The stages of code blocks find the selected bits without the list.
  const std::uint32_t*& positions = job.batch.selection.positions;
  if (positions == nullptr || job.layout != nullptr || !device_->is_gpu()) return;
  auto& copy = selections_[positions];
  if (!copy) copy = device_->upload(std::span(positions, job.batch.selection.count));
  positions = static_cast<const std::uint32_t*>(copy.get());
}

void Engine::bring_harq_buffers(std::span<const CheckedJob> jobs) {
  const Queue queue = queue_of(transfers_.front());
  bool has_copies = false;
  for (const CheckedJob& job : jobs) {
    if (job.harq == nullptr) continue;
    job.harq->bring_to(device_, job, queue);
    has_copies |= !job.harq->key.empty();
  }
  if (!has_copies || stream_) return;
  device_->record(queue, *harq_copied_);
  for (const Transfer& transfer : std::span(transfers_).subspan(1))
    device_->hold_until(transfer.queue(), *harq_copied_);
}

Engine::NextFrame Engine::launch_round(std::span<const CheckedJob> jobs, NextFrame from) {
  const CheckedJob& first = jobs[from.job];
  // It needs no memory, so it need not wait for a transfer to be free.
  if (first.layout == nullptr && stream_) {
    static_cast<MatrixKernel*>(first.kernel)->decode(*stream_, first.batch);
    return {from.job + 1};
  }
  NextFrame next;
  const Round* round = nullptr;
  Transfer& transfer = prepare_transfer([&](Transfer& memory) {
    next = fill_round(jobs, from, memory);
    round = &builder_.end(memory);
    return std::max<std::size_t>(round->frames, round->jobs.front().batch.frames);
  });
  const Queue queue = queue_of(transfer);
  transfer.upload(queue);
  first.kernel->launch(queue, *round);
  transfer.start_download(queue);
  return next;
}

void Engine::run_streamed(const CheckedJob& job, StreamedKernel& kernel) {
  // Its kernel has one set of lanes, so no round can overlap it.
  wait();
  const Queue queue = queue_of(transfers_.front());
  const std::size_t lanes = kernel.begin(queue, job.batch.frames);
  std::size_t ring_frames = 0;
  Batch batch;
  turn_ = 0;
  Transfer& transfer = prepare_transfer([&](Transfer& memory) {
    ring_frames = std::min(std::bit_ceil(FrameRing::kFramesForALane * lanes),
                           std::bit_floor(frames_that_fit_.value_or(RoundLoad().frames)));
    batch = memory.stage(job.batch, job.on_host, ring_frames);
    return std::min(ring_frames, batch.frames);
  });
  transfer.upload(queue);
  const std::size_t frame_bytes = load_of_a_frame(job).host_bytes;
  if (frame_bytes == 0) return kernel.run(queue, batch, nullptr);
  if (!ring_) ring_.emplace(*device_, transfer);
  ring_->begin(batch.frames, ring_frames, frame_bytes);
  kernel.run(queue, batch, &*ring_);
  ring_->finish();
}

Engine::NextFrame Engine::fill_round(std::span<const CheckedJob> jobs, NextFrame at,
                                     Transfer& transfer) {
  const CheckedJob& first = jobs[at.job];
  RoundLoad room = first.kernel->round_limit();
  room.frames = std::min(room.frames, frames_that_fit_.value_or(room.frames));
  if (first.layout != nullptr) room.frames = std::min(room.frames, most_frames_);
  builder_.begin();
  do {
    const CheckedJob& job = jobs[at.job];
    const RoundLoad frame = load_of_a_frame(job);
    std::size_t count = frames_within(room, frame);
    if (count == 0 && &job != &first) break;
    // A power of two leaves no kernel with a part of the frames that it takes together.
    if (job.layout == nullptr) count = std::bit_floor(count);
    count = std::clamp<std::size_t>(count, 1, job.batch.frames - at.frame);
    builder_.add(job, at.frame, count, transfer);
    if (at.frame + count < job.batch.frames) return {at.job, at.frame + count};
    at = {at.job + 1};
    room.frames -= count;
    room.variables -= std::min(room.variables, count * frame.variables);
    room.host_bytes -= std::min(room.host_bytes, count * frame.host_bytes);
  } while (first.layout != nullptr && at.job < jobs.size() && jobs[at.job].kernel == first.kernel);
  return at;
}

template <class LayOut>
Transfer& Engine::prepare_transfer(LayOut lay_out) {
  while (true) {
    Transfer& transfer = transfers_[frames_that_fit_ ? 0 : turn_++ % transfers_.size()];
    transfer.finish();
    std::size_t frames = 0;
    try {
      transfer.prepare([&] { frames = lay_out(transfer); });
      return transfer;
    } catch (const DeviceError&) {
      if (frames == 0 || (frames == 1 && frames_that_fit_)) throw;
    }
    for (Transfer& each : transfers_) each.release();
    frames_that_fit_ = frames_that_fit_ ? frames / 2 : frames;
  }
}

void Engine::abandon() noexcept {
  if (stream_) drain(*device_, *stream_);
  for (Transfer& transfer : transfers_) transfer.abandon();
  if (ring_) ring_->abandon();
}

}  // namespace parifold
