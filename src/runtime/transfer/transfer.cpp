#include "runtime/transfer/transfer.hpp"

#include <bit>

#include "core/errors.hpp"

namespace parifold {
namespace {

// The host copies this much in about the time that one more transfer takes.
constexpr std::size_t kLargestSmallArray = std::size_t{64} << 10;
// No more, as kernels write across the link in small pieces.
constexpr std::size_t kMostDirectBytes = std::size_t{32} << 10;
// With this much in each, three rounds in flight are enough.
constexpr std::size_t kLeastLargeInput = std::size_t{4} << 20;
constexpr std::size_t kLeastArena = std::size_t{64} << 10;
constexpr std::size_t kMostSpareBytes = std::size_t{16} << 20;
constexpr std::size_t kAlignment = 128;

}  // namespace

void drain(Device& device, Queue queue) noexcept {
  try {
    device.finish(queue);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device has stopped.
  }
}

std::size_t Transfer::Arena::take(std::size_t bytes) {
  return std::exchange(used, used + round_up(bytes, kAlignment));
}

// Past the arena's end this is no address, so the sum is taken in integers.
void* Transfer::Arena::at(std::size_t offset) const {
  return std::bit_cast<void*>(std::bit_cast<std::uintptr_t>(memory.get()) + offset);
}

void Transfer::clear() {
  room_.used = direct_.used = 0;
  direct_outputs_.clear();
  for (Direction* way : {&inputs_, &outputs_}) {
    for (auto* arrays : {&way->large, &way->staged, &way->unpacked}) arrays->clear();
    way->rings.clear();
    way->pinned.used = way->arrays = way->most_gathered = 0;
  }
}

Batch Transfer::stage(const CheckedJob& job, std::size_t first, std::size_t count,
                      std::size_t ring_frames) {
  Batch batch = job.batch;
  batch.frames = count;
  first += job.first_frame;
  job.for_each_array(
      batch, [&]<class T>(FrameArray<T>& array, const Conversion* conversion, std::size_t index) {
        const bool is_on_device = job.residences[index] == Residence::device;
        if (is_on_device && conversion == nullptr) {
          array.data = array[first];
          return;
        }
        Direction& way = std::is_const_v<T> ? inputs_ : outputs_;
        const bool is_pinned = job.residences[index] == Residence::pinned && conversion == nullptr;
        const std::size_t bytes = array.frame_bytes();
        StagedArray staged{
            reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(array.data)),
            conversion, first * bytes, bytes == 0 ? bytes_in_a_frame(batch.format) : count * bytes};
        void* place = nullptr;
        if (is_on_device) {
          place = room_.at(staged.at = room_.take(staged.bytes));
          way.unpacked.push_back(staged);
        } else if (ring_frames != 0 && bytes != 0) {
          place = room_.at(staged.at = room_.take(std::min(ring_frames, count) * bytes));
          staged.bytes = bytes;
          way.rings.push_back({staged, !is_pinned});
          array.wrap = ring_frames - 1;
        } else {
          place = std::is_const_v<T> ? add(staged, is_pinned, way)
                                     : add_output(staged, is_pinned, std::is_same_v<T, float>);
        }
        array.data = static_cast<T*>(place);
      });
  return batch;
}

void* Transfer::add(StagedArray array, bool is_pinned, Direction& direction) {
  const bool is_large = is_pinned && array.bytes > kLargestSmallArray;
  ++direction.arrays;
  direction.most_gathered += round_up(is_large ? kLargestSmallArray : array.bytes, kAlignment);
  array.at = (is_large ? room_ : direction.pinned).take(array.bytes);
  (is_large ? direction.large : direction.staged).push_back(array);
  return (is_large ? room_ : is_gpu_ ? direction.gathered : direction.pinned).at(array.at);
}

// The scattered values of soft output would each cross the link alone.
void* Transfer::add_output(StagedArray array, bool is_pinned, bool is_scattered) {
  if (!kernels_reach_pinned_ || is_scattered || direct_.used + array.bytes > kMostDirectBytes)
    return add(array, is_pinned, outputs_);
  ++outputs_.arrays;
  outputs_.most_gathered += round_up(array.bytes, kAlignment);
  array.at = direct_.take(array.bytes);
  direct_outputs_.push_back(array);
  return direct_.at(array.at);
}

bool Transfer::fit(Arena& arena, std::size_t needed, Memory memory) {
  if (needed <= arena.size) return true;
  const std::size_t size = std::max(needed + std::min(needed / 8, kMostSpareBytes), kLeastArena);
  arena.memory.reset();
  arena.size = 0;
  // Some drivers grant any allocation, and fail only when it is used.
  if (memory == Memory::device && size > device_.free_bytes())
    fail_device("this call needs {} MB more of the device's memory, and {} MB is free", size >> 20,
                device_.free_bytes() >> 20);
  arena.memory = device_.allocate(size, memory);
  arena.size = size;
  return false;
}

bool Transfer::make_room() {
  bool holds = fit(room_, room_.used, Memory::device);
  if (kernels_reach_pinned_) holds &= fit(direct_, kMostDirectBytes, Memory::pinned);
  direct_outputs_.reserve(outputs_.arrays);
  for (Direction* way : {&inputs_, &outputs_}) {
    way->large.reserve(way->arrays);
    way->staged.reserve(way->arrays);
    way->unpacked.reserve(way->arrays);
    holds &= fit(way->pinned, way->most_gathered, Memory::pinned);
    if (!is_gpu_ || fit(way->gathered, way->most_gathered, Memory::device)) continue;
    // The gaps between outputs are downloaded too, and should not be undefined.
    device_.clear(*queue_, way->gathered.at(0), way->gathered.size);
    device_.finish(*queue_);
    holds = false;
  }
  return holds;
}

// Any array may be small or large.
void Transfer::reserve(std::size_t arrays, std::size_t input_bytes, std::size_t output_bytes,
                       std::size_t scratch_bytes) {
  inputs_.arrays = outputs_.arrays = arrays;
  inputs_.most_gathered = input_bytes + arrays * kAlignment;
  outputs_.most_gathered = output_bytes + arrays * kAlignment;
  room_.used = scratch_bytes + (is_gpu_ ? inputs_.most_gathered + outputs_.most_gathered : 0);
  make_room();
}

void Transfer::release() {
  finish();
  room_ = inputs_.gathered = outputs_.gathered = {};
}

void Transfer::upload(Queue queue, Transfer* earlier) {
  for (const StagedArray& array : inputs_.large)
    device_.copy(queue, room_.at(array.at), array.array + array.first_byte, array.bytes);
  convert_on_device(queue, FrameStep::pack_bytes, inputs_.unpacked);
  if (inputs_.staged.empty()) return;
  // One small array has nothing to be gathered with.
  if (const StagedArray& only = inputs_.staged.front(); is_gpu_ && inputs_.staged.size() == 1 &&
                                                        only.conversion == nullptr &&
                                                        only.bytes <= kLargestSmallArray)
    return device_.copy(queue, inputs_.gathered.at(0), only.array + only.first_byte, only.bytes);
  const StagedArrays staged{inputs_.staged, inputs_.pinned.at(0)};
  if (earlier != nullptr && earlier->is_under_way() && inputs_.pinned.used >= kLeastLargeInput) {
    earlier->collect_while_staging(staged);
  } else {
    stage_arrays(&threads_, staged, {});
  }
  if (is_gpu_)
    device_.copy(queue, inputs_.gathered.at(0), inputs_.pinned.at(0), inputs_.pinned.used);
}

void Transfer::convert_on_device(Queue queue, FrameStep step, std::span<const StagedArray> arrays) {
  for (const StagedArray& array : arrays) {
    if (!frame_kernels_) frame_kernels_ = device_.make_frame_kernels();
    const std::size_t bits = array.conversion->values;
    const std::size_t frame_bytes = array.conversion->frame_bytes();
    void* from = array.array + array.first_byte / frame_bytes * bits;
    void* to = room_.at(array.at);
    if (step == FrameStep::unpack_bytes) std::swap(from, to);
    frame_kernels_->convert_bits(queue, step, array.bytes / frame_bytes, bits, from, to);
  }
}

void Transfer::start_download(Queue queue, bool is_polled) {
  const bool is_own = queue.handle == queue_->handle;
  convert_on_device(queue, FrameStep::unpack_bytes, outputs_.unpacked);
  for (const StagedArray& array : outputs_.large)
    device_.copy(queue, array.array + array.first_byte, room_.at(array.at), array.bytes);
  if (is_gpu_ && !outputs_.staged.empty())
    device_.copy(queue, outputs_.pinned.at(0), outputs_.gathered.at(0), outputs_.pinned.used);
  if (!is_own || is_polled) device_.record(queue, *done_);
  state_ = is_own ? RoundState::in_own_queue : RoundState::in_callers_stream;
}

void Transfer::collect() {
  if (is_under_way()) collect_while_staging({});
}

void Transfer::collect_while_staging(StagedArrays inputs) {
  device_.finish(*queue_);
  stage_arrays(nullptr, {}, {direct_outputs_, direct_.at(0)});
  stage_arrays(&threads_, inputs, {outputs_.staged, outputs_.pinned.at(0)});
  state_ = RoundState::idle;
}

void Transfer::finish() {
  collect();
  if (state_ == RoundState::in_callers_stream) device_.wait(*done_);
  state_ = RoundState::idle;
}

void Transfer::abandon() noexcept {
  drain(device_, *queue_);
  try {
    if (state_ == RoundState::in_callers_stream) device_.wait(*done_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device has stopped.
  }
  state_ = RoundState::idle;
}

}  // namespace parifold
