#include "runtime/transfer/parcel.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace parifold {
namespace {

// The host copies this much in about the time that one more transfer takes.
constexpr std::size_t kLargestSmallArray = std::size_t{64} << 10;
constexpr std::size_t kLeastArena = std::size_t{64} << 10;
constexpr std::size_t kAlignment = 128;

}  // namespace

// Past the arena's end this is no address, so the sum is taken in integers.
void* Parcel::Arena::take(std::size_t bytes) {
  const std::size_t offset = std::exchange(used, used + round_up(bytes, kAlignment));
  return std::bit_cast<void*>(std::bit_cast<std::uintptr_t>(memory.get()) + offset);
}

void Parcel::Direction::count(std::size_t bytes) {
  ++arrays;
  most_gathered += round_up(std::min(bytes, kLargestSmallArray), kAlignment);
}

std::byte* Parcel::Direction::image_of(const Array& array) const {
  return static_cast<std::byte*>(pinned.get()) +
         (static_cast<std::byte*>(array.device) - static_cast<std::byte*>(gathered.memory.get()));
}

void Parcel::clear() {
  mailbox_.clear();
  room_.used = 0;
  for (Direction* direction : {&inputs_, &outputs_}) {
    direction->large.clear();
    direction->small.clear();
    direction->gathered.used = 0;
    direction->arrays = 0;
    direction->most_gathered = 0;
  }
}

void* Parcel::add(void* host, std::size_t bytes, Direction& direction) {
  const bool small = bytes <= kLargestSmallArray;
  void* const device = (small ? direction.gathered : room_).take(bytes);
  (small ? direction.small : direction.large).push_back({host, device, bytes});
  return device;
}

bool Parcel::make_room() {
  const std::array grown = {grow(room_, room_.used), grow(inputs_), grow(outputs_)};
  return std::ranges::count(grown, true) == 0;
}

// Any array may be small or large.
void Parcel::reserve(std::size_t arrays, std::size_t input_bytes, std::size_t output_bytes,
                     std::size_t scratch_bytes) {
  inputs_.arrays = outputs_.arrays = arrays;
  inputs_.most_gathered = input_bytes + arrays * kAlignment;
  outputs_.most_gathered = output_bytes + arrays * kAlignment;
  room_.used = scratch_bytes + inputs_.most_gathered + outputs_.most_gathered;
  make_room();
}

bool Parcel::grow(Arena& arena, std::size_t needed) {
  if (needed <= arena.size) return false;
  const std::size_t size = std::max(needed + needed / 8, kLeastArena);
  arena.memory.reset();
  arena.size = 0;
  arena.memory = device_.allocate(size, Memory::device);
  arena.size = size;
  return true;
}

bool Parcel::grow(Direction& direction) {
  direction.large.reserve(direction.arrays);
  direction.small.reserve(direction.arrays);
  Arena& arena = direction.gathered;
  if (!grow(arena, direction.most_gathered)) return false;
  // The arena counts as empty until it has its image.
  const std::size_t size = std::exchange(arena.size, 0);
  direction.pinned = device_.allocate(size, Memory::pinned);
  // The gaps between arrays travel too, and should not be undefined.
  std::memset(direction.pinned.get(), 0, size);
  device_.copy_now(arena.memory.get(), direction.pinned.get(), size);
  arena.size = size;
  return true;
}

void Parcel::upload(Queue queue) {
  for (const Array& array : inputs_.large)
    device_.copy(queue, array.device, array.host, array.bytes);
  if (inputs_.small.empty()) return;
  for (const Array& array : inputs_.small)
    std::memcpy(inputs_.image_of(array), array.host, array.bytes);
  device_.copy(queue, inputs_.gathered.memory.get(), inputs_.pinned.get(), inputs_.gathered.used);
}

void Parcel::start_download(Queue queue) {
  if (outputs_.small.empty()) return;
  device_.copy(queue, outputs_.pinned.get(), outputs_.gathered.memory.get(),
               outputs_.gathered.used);
}

// A download to pageable memory blocks the host, so the large ones have waited until now.
void Parcel::collect(Queue queue) {
  for (const Array& array : outputs_.large)
    device_.copy(queue, array.host, array.device, array.bytes);
  device_.finish(queue);
  mailbox_.deliver();
  for (const Array& array : outputs_.small)
    std::memcpy(array.host, outputs_.image_of(array), array.bytes);
}

}  // namespace parifold
