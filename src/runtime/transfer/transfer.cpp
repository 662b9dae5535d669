#include "runtime/transfer/transfer.hpp"

#include <bit>
#include <cstring>

#include "core/errors.hpp"

namespace parifold {
namespace {

// The host copies this much in about the time that one more transfer takes.
constexpr std::size_t kLargestSmallArray = std::size_t{64} << 10;
// No more, as kernels write across the link in small pieces.
constexpr std::size_t kMostDirectBytes = std::size_t{32} << 10;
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

void Transfer::Direction::count(std::size_t bytes) {
  ++arrays;
  most_gathered += round_up(std::min(bytes, kLargestSmallArray), kAlignment);
}

void Transfer::clear() {
  room_.used = direct_.used = 0;
  direct_outputs_.clear();
  for (Direction* way : {&inputs_, &outputs_}) {
    for (auto* arrays : {&way->large, &way->small, &way->rings}) arrays->clear();
    way->gathered.used = way->arrays = way->most_gathered = 0;
  }
}

Batch Transfer::stage(Batch batch, HostArrays on_host, std::size_t ring_frames) {
  ring_frames_ = ring_frames;
  std::size_t index = 0;
  batch.for_each_array([&]<class T>(FrameArray<T>& array) {
    if (!on_host[index++]) return;
    auto* const host =
        reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(array.data));
    const std::size_t bytes = array.frame_bytes();
    void* place = nullptr;
    if (bytes == 0) {
      place = add(host, bytes_in_a_frame(batch.format), inputs_);
    } else if (ring_frames != 0) {
      const std::size_t at = room_.take(std::min(ring_frames, batch.frames) * bytes);
      (std::is_const_v<T> ? inputs_ : outputs_).rings.push_back({host, at, bytes});
      place = room_.at(at);
      array.wrap = ring_frames - 1;
    } else {
      place = std::is_const_v<T> ? add(host, batch.frames * bytes, inputs_)
                                 : add_output(host, batch.frames * bytes, std::is_same_v<T, float>);
    }
    array.data = static_cast<T*>(place);
  });
  return batch;
}

void* Transfer::add(const void* host, std::size_t bytes, Direction& direction) {
  direction.count(bytes);
  const bool is_small = bytes <= kLargestSmallArray;
  Arena& arena = is_small ? direction.gathered : room_;
  const std::size_t at = arena.take(bytes);
  (is_small ? direction.small : direction.large)
      .push_back({static_cast<std::byte*>(const_cast<void*>(host)), at, bytes});
  return arena.at(at);
}

// The scattered values of soft output would each cross the link alone.
void* Transfer::add_output(void* host, std::size_t bytes, bool is_scattered) {
  if (!kernels_reach_pinned_ || is_scattered || direct_.used + bytes > kMostDirectBytes)
    return add(host, bytes, outputs_);
  outputs_.count(bytes);
  direct_outputs_.push_back({static_cast<std::byte*>(host), direct_.take(bytes), bytes});
  return direct_.at(direct_outputs_.back().at);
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
    way->small.reserve(way->arrays);
    const bool image_holds = fit(way->pinned, way->most_gathered, Memory::pinned);
    if (fit(way->gathered, way->most_gathered, Memory::device) && image_holds) continue;
    // The gaps between arrays travel too, and should not be undefined.
    std::memset(way->pinned.at(0), 0, way->pinned.size);
    device_.copy_now(way->gathered.at(0), way->pinned.at(0), way->most_gathered);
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
  room_.used = scratch_bytes + inputs_.most_gathered + outputs_.most_gathered;
  make_room();
}

void Transfer::release() {
  finish();
  room_ = {};
}

void Transfer::upload(Queue queue) {
  for (const StagedArray& array : inputs_.large)
    device_.copy(queue, room_.at(array.at), array.host, array.bytes);
  if (inputs_.small.empty()) return;
  // One array has nothing to be gathered with.
  if (const StagedArray& only = inputs_.small.front(); inputs_.small.size() == 1)
    return device_.copy(queue, inputs_.gathered.at(only.at), only.host, only.bytes);
  for (const StagedArray& array : inputs_.small)
    std::memcpy(inputs_.pinned.at(array.at), array.host, array.bytes);
  device_.copy(queue, inputs_.gathered.at(0), inputs_.pinned.at(0), inputs_.gathered.used);
}

void Transfer::move_frames(Queue queue, Way way, std::size_t first, std::size_t count) const {
  const bool is_upload = way == Way::to_device;
  for (const std::size_t end = first + count; first < end; first += count) {
    const std::size_t place = first % ring_frames_;
    count = std::min(end - first, ring_frames_ - place);
    for (const StagedArray& ring : (is_upload ? inputs_ : outputs_).rings) {
      void* const host = ring.host + first * ring.bytes;
      void* const device = room_.at(ring.at + place * ring.bytes);
      device_.copy(queue, is_upload ? device : host, is_upload ? host : device, count * ring.bytes);
    }
  }
}

void Transfer::start_download(Queue queue) {
  const bool is_own = queue.handle == queue_->handle;
  if (!outputs_.small.empty())
    device_.copy(queue, outputs_.pinned.at(0), outputs_.gathered.at(0), outputs_.gathered.used);
  if (!is_own) device_.record(queue, *done_);
  state_ = is_own ? RoundState::in_own_queue : RoundState::in_callers_stream;
}

// A download to pageable memory blocks the host, so the large ones have waited until now.
void Transfer::collect() {
  if (state_ != RoundState::in_own_queue) return;
  for (const StagedArray& array : outputs_.large)
    device_.copy(*queue_, array.host, room_.at(array.at), array.bytes);
  device_.finish(*queue_);
  for (const StagedArray& array : direct_outputs_)
    std::memcpy(array.host, direct_.at(array.at), array.bytes);
  for (const StagedArray& array : outputs_.small)
    std::memcpy(array.host, outputs_.pinned.at(array.at), array.bytes);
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
