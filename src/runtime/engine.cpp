#include "runtime/engine.hpp"

#include <bit>

#include "backends/host/host_demapper.hpp"
#include "core/errors.hpp"
#include "runtime/harq/harq_state.hpp"
#include "stages/observables.h"

namespace parifold {
namespace {

constexpr std::size_t kQueues = 4;

RoundLoad load_of_a_frame(const CheckedJob& job) {
  RoundLoad load{.frames = 1, .variables = 1, .host_bytes = 0};
  // With much repetition, the arrays for the sent bits need more memory than the workspaces do.
  if (job.layout != nullptr)
    load.variables = std::max(job.layout->facts.variables, job.layout->facts.sent / 2);
  if (job.constellation)
    load.variables = std::max<std::size_t>(load.variables, job.of_symbols.sent);
  if (job.observables.flips != nullptr) load.variables = job.observables.faults;
  Batch batch = job.batch;
  job.for_each_array(batch, [&](const auto& array, const Conversion* /*how*/, std::size_t index) {
    if (job.residences[index] != Residence::device) load.host_bytes += array.frame_bytes();
  });
  return load;
}

std::size_t frames_within(const RoundLoad& room, const RoundLoad& frame) {
  const std::size_t count = std::min(room.frames, room.variables / frame.variables);
  return frame.host_bytes == 0 ? count : std::min(count, room.host_bytes / frame.host_bytes);
}

}  // namespace

Engine::Engine(std::shared_ptr<Device> device, ThreadPool& threads, std::size_t most_frames)
    : device_(std::move(device)),
      threads_(threads),
      most_frames_(most_frames != 0 ? most_frames : RoundLoad().frames),
      builder_(*device_) {
  const ActiveDevice active(*device_);
  harq_copied_ = device_->make_event();
  // The CPU has ended each round before the next one starts.
  const std::size_t queues = device_->is_gpu() ? kQueues : 1;
  transfers_.reserve(queues);
  while (transfers_.size() < queues) transfers_.emplace_back(*device_, threads, frame_kernels_);
}

Engine::~Engine() { stop(); }

void Engine::stop() noexcept {
  const ActiveDevice active(*device_);
  // The caller may have destroyed it.
  stream_.reset();
  abandon(true);
}

template <class Step>
void Engine::guarded(Step step) {
  const ActiveDevice active(*device_);
  try {
    step();
  } catch (const InputError&) {
    abandon(false);
    throw;
  } catch (...) {
    abandon(true);
    throw;
  }
}

void Engine::begin(std::span<CheckedJob> jobs, std::uint64_t number) {
  jobs_ = jobs;
  number_ = number;
  next_ = {};
  stream_.reset();
  frames_that_fit_.reset();
  if (jobs.empty()) return;
  guarded([&] {
    for (CheckedJob& job : jobs) locate_arrays(job);
    if (const std::optional<void*> stream = jobs.front().batch.stream) stream_ = Queue{*stream};
    // Small blocking calls then all use one transfer, whose memory has grown to fit them.
    if (number == 0 && !stream_) turn_ = 0;
    if (builder_.has_too_many_tables()) {
      for (Transfer& transfer : transfers_) transfer.finish();
      builder_.forget_tables();
    }
    bring_harq_buffers();
  });
}

void Engine::launch_next(const std::function<void()>& may_stop) {
  guarded([&] {
    if (may_stop) may_stop();
    StreamedKernel* const kernel = jobs_[next_.job].kernel->as_streamed();
    if (kernel != nullptr && !jobs_[next_.job].needs_rounds()) {
      run_streamed(jobs_[next_.job++], *kernel, may_stop);
    } else {
      launch_round();
    }
    if (!stream_ || has_rounds_to_launch()) return;
    for (const CheckedJob& job : jobs_) {
      if (job.harq != nullptr) job.harq->written_in(*stream_);
    }
  });
}

void Engine::wait() {
  // Calls on a stream go on round the queues, so as not to wait for the one before.
  if (stream_) return;
  guarded([&] {
    for (std::size_t i = 0; i < transfers_.size(); ++i)
      transfers_[(turn_ + i) % transfers_.size()].collect();
  });
}

std::optional<std::uint64_t> Engine::poll() {
  std::optional<std::uint64_t> first;
  if (has_rounds_to_launch()) first = number_;
  guarded([&] {
    for (Transfer& transfer : transfers_) {
      // The last call cannot end yet, and its rounds are collected while later ones are staged.
      if (transfer.call == number_ && has_rounds_to_launch()) continue;
      if (transfer.is_under_way() && transfer.has_ended()) transfer.collect();
      if (transfer.is_under_way()) first = std::min(first.value_or(number_), transfer.call);
    }
  });
  return first;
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

template <class T>
const T* Engine::on_device(const T* table, std::size_t count) {
  if (table == nullptr || !device_->is_gpu()) return table;
  auto& copy = code_tables_[table];
  if (!copy) copy = device_->upload(std::span(table, count));
  return static_cast<const T*>(copy.get());
}

void Engine::locate_arrays(CheckedJob& job) {
  Batch& batch = job.batch;
  if (job.has_priors)
    batch.input.data = on_device(batch.input.data, bytes_in_a_frame(batch.format));
  job.observables.flips =
      on_device(job.observables.flips, job.observables.faults * batch.bits.stride);
  job.for_each_array(
      job.batch, [&](const auto& array, const Conversion* conversion, std::size_t index) {
        const bool is_staged = conversion != nullptr && (!device_->is_gpu() || conversion->supply);
        const Residence residence = job.residences[index] =
            is_staged ? Residence::pageable : device_->residence_of(array.data);
        if (residence == Residence::other_device)
          refuse("a buffer is on another card than the one that decodes it");
        if (job.batch.stream && residence != Residence::device)
          refuse("a call on the caller's stream needs every buffer in device memory");
        if (residence == Residence::device && conversion != nullptr)
          conversion->require_plain_bytes();
      });
  // The stages of code blocks find the selected bits without the list.
  if (job.layout == nullptr)
    batch.selection.positions = on_device(batch.selection.positions, batch.selection.count);
}

void Engine::bring_harq_buffers() {
  harq_queue_.reset();
  if (std::ranges::none_of(jobs_, &CheckedJob::harq)) return;
  const Queue queue = queue_of(free_transfer());
  for (const CheckedJob& job : jobs_) {
    if (job.harq == nullptr) continue;
    job.harq->bring_to(device_, job, queue);
    if (!job.harq->key.empty() && !stream_) harq_queue_ = queue;
  }
  if (harq_queue_) device_->record(queue, *harq_copied_);
}

void Engine::launch_round() {
  const CheckedJob& first = jobs_[next_.job];
  // It needs no memory, so it need not wait for a transfer to be free.
  if (first.layout == nullptr && stream_ && !first.needs_conversion() && !first.needs_rounds()) {
    static_cast<MatrixKernel*>(first.kernel)->decode(*stream_, first.batch);
    ++next_.job;
    return;
  }
  NextFrame after;
  const Round* round = nullptr;
  Transfer& transfer = prepare_transfer([&](Transfer& memory) {
    after = fill_round(memory);
    round = &builder_.end(memory);
    return std::max<std::size_t>(round->frames, round->jobs.front().batch.frames);
  });
  const Queue queue = queue_of(transfer);
  Transfer& oldest = transfers_[turn_ % transfers_.size()];
  transfer.upload(queue, &oldest);
  if (harq_queue_ && harq_queue_->handle != queue.handle) device_->hold_until(queue, *harq_copied_);
  demap(queue);
  first.kernel->launch(queue, *round);
  if (const auto& projection = builder_.projection())
    project(queue, *projection, round->jobs.front().batch.frames);
  transfer.start_download(queue, number_ != 0);
  next_ = after;
}

void Engine::demap(Queue queue) {
  for (const Demapping& demapping : builder_.demappings()) {
    if (!device_->is_gpu()) {
      demap_on_host(demapping, &threads_);
      continue;
    }
    if (!demapper_) demapper_ = device_->make_demapper();
    demapper_->run(queue, demapping);
  }
}

void Engine::project(Queue queue, const Projection& projection, std::size_t frames) {
  const auto& [table, faults, observables] = projection;
  const auto bytes = static_cast<std::uint32_t>(observables.stride);
  const auto fault_bytes = static_cast<std::uint32_t>(faults.stride);
  if (!device_->is_gpu()) {
    return threads_.share_out(frames, [&](std::size_t frame) {
      for (std::uint32_t byte = 0; byte < bytes; ++byte)
        projection.observables[frame][byte] = common::observables_of(
            projection.faults[frame], fault_bytes, projection.table.flips, bytes, byte);
    });
  }
  if (!frame_kernels_) frame_kernels_ = device_->make_frame_kernels();
  common::LaunchFacts facts{};
  facts.frames = static_cast<std::uint32_t>(frames);
  facts.sent = fault_bytes;
  frame_kernels_->launch(queue, FrameStep::find_observables, facts, bytes, 1, 1,
                         {faults.data, table.flips, observables.data});
}

void Engine::run_streamed(const CheckedJob& job, StreamedKernel& kernel,
                          const std::function<void()>& may_stop) {
  // Its kernel has one set of lanes, so no round can overlap it.
  wait();
  // The ring belongs to the first transfer.
  turn_ = 0;
  const Queue queue = queue_of(free_transfer());
  const std::size_t lanes = kernel.begin(queue, job.batch.frames);
  std::size_t ring_frames = 0;
  Batch batch;
  Transfer& transfer = prepare_transfer([&](Transfer& memory) {
    ring_frames = std::min(std::bit_ceil(FrameRing::kFramesForALane * lanes),
                           std::bit_floor(frames_that_fit_.value_or(RoundLoad().frames)));
    batch = memory.stage(job, 0, job.batch.frames, ring_frames);
    return std::min(ring_frames, batch.frames);
  });
  transfer.upload(queue);
  if (load_of_a_frame(job).host_bytes == 0) {
    // The kernel blocks anyway. In CUDA's default stream, none of its launches would overlap.
    if (stream_) device_->finish(queue);
    kernel.run(transfer.queue(), batch, nullptr);
  } else {
    if (!ring_) ring_.emplace(*device_, threads_, transfer);
    ring_->begin(batch.frames, ring_frames, may_stop);
    kernel.run(queue, batch, &*ring_);
    ring_->finish();
  }
  transfer.start_download(queue, number_ != 0);
}

RoundLoad Engine::room_for(const CheckedJob& job) const {
  constexpr std::size_t kMostStagedBytes = std::size_t{32} << 20;
  RoundLoad room = job.kernel->round_limit();
  // On the caller's one stream, no round fills the gaps of another, so there should be fewer.
  if (stream_ && job.layout != nullptr) room.variables *= 4;
  room.frames = std::min(room.frames, frames_that_fit_.value_or(room.frames));
  if (job.layout != nullptr) room.frames = std::min(room.frames, most_frames_);
  const std::size_t frame_bytes = load_of_a_frame(job).host_bytes;
  std::size_t wanted = 0;
  if (!device_->is_gpu()) {
    // A round ends with idle threads, so it should fill them several times.
    const std::size_t in_flight = job.kernel->frames_in_flight() * frame_bytes;
    wanted = std::max(in_flight, std::min(16 * in_flight, 2 * kMostStagedBytes));
  } else if (job.residences.front() == Residence::pageable || job.of_input.is_needed()) {
    // The staging threads are woken for each round, so a long call has larger ones.
    wanted = std::min(job.batch.frames * frame_bytes / (2 * kQueues), kMostStagedBytes);
  }
  room.host_bytes = std::max(room.host_bytes, wanted);
  if (job.observables.flips != nullptr) {
    // A round's faults need memory, as packed bits.
    room.variables = std::size_t{1} << 30;
    if (job.kernel->as_streamed() != nullptr) room.host_bytes = room.variables / 8;
  }
  if (!job.constellation) return room;
  // The LLRs of a round's symbols need memory, and on a CPU should stay in its cache.
  constexpr std::size_t kLeastLlrs = std::size_t{1} << 20;
  constexpr std::size_t kMostLlrs = std::size_t{1} << 28;
  const std::size_t frames = 8 * job.kernel->frames_in_flight();
  room.variables =
      std::min(room.variables, std::clamp(frames * job.of_symbols.sent, kLeastLlrs, kMostLlrs));
  if (job.kernel->as_streamed() != nullptr) room.host_bytes = kMostLlrs;
  return room;
}

Engine::NextFrame Engine::fill_round(Transfer& transfer) {
  NextFrame at = next_;
  const CheckedJob& first = jobs_[at.job];
  RoundLoad room = room_for(first);
  builder_.begin();
  do {
    const CheckedJob& job = jobs_[at.job];
    const RoundLoad frame = load_of_a_frame(job);
    std::size_t count = frames_within(room, frame);
    if (count == 0 && &job != &first) break;
    // A power of two leaves no kernel with a part of the frames that it takes together.
    if (job.layout == nullptr && device_->is_gpu()) count = std::bit_floor(count);
    count = std::clamp<std::size_t>(count, 1, job.batch.frames - at.frame);
    builder_.add(job, at.frame, count, transfer);
    if (at.frame + count < job.batch.frames) return {at.job, at.frame + count};
    at = {at.job + 1};
    room.frames -= count;
    room.variables -= std::min(room.variables, count * frame.variables);
    room.host_bytes -= std::min(room.host_bytes, count * frame.host_bytes);
  } while (first.layout != nullptr && at.job < jobs_.size() &&
           jobs_[at.job].kernel == first.kernel);
  return at;
}

// The one whose turn is next.
Transfer& Engine::free_transfer() {
  Transfer& transfer = transfers_[frames_that_fit_ ? 0 : turn_ % transfers_.size()];
  transfer.finish();
  transfer.call = number_;
  return transfer;
}

template <class LayOut>
Transfer& Engine::prepare_transfer(LayOut lay_out) {
  while (true) {
    Transfer& transfer = free_transfer();
    ++turn_;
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

void Engine::abandon(bool all_calls) noexcept {
  jobs_ = {};
  if (stream_) drain(*device_, *stream_);
  for (Transfer& transfer : transfers_) {
    if (all_calls || transfer.call == number_) transfer.abandon();
  }
  if (ring_) ring_->abandon();
}

}  // namespace parifold
