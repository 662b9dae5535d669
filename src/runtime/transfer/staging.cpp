#include "runtime/transfer/staging.hpp"

#include <algorithm>
#include <type_traits>

namespace parifold {
namespace {

constexpr std::size_t kRingAlignment = 256;

}  // namespace

void Staging::adopt(const Batch& batch) {
  view_ = batch;
  frame_bytes_ = 0;
  auto* staged = arrays_.begin();
  view_.for_each_array([&]<class T>(const FrameArray<T>& array) {
    *staged = {};
    if (array && !device_.holds(array.data)) {
      *staged = {
          .host = reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(array.data)),
          .frame_bytes = array.frame_bytes(),
          .is_input = std::is_const_v<T>};
      frame_bytes_ += array.frame_bytes();
    }
    ++staged;
  });
}

void Staging::divert_outputs(Mailbox& mailbox) {
  auto* staged = arrays_.begin();
  view_.for_each_array([&]<class T>(FrameArray<T>& array) {
    StagedArray& own = *staged++;
    if (own.host == nullptr) return;
    if (T* const direct = mailbox.take(std::span(array.data, view_.frames * array.stride))) {
      array.data = direct;
      frame_bytes_ -= own.frame_bytes;
      own = {};
    }
  });
}

std::size_t Staging::ring_bytes(std::size_t frames) const {
  return std::min(frames, view_.frames) * frame_bytes_ + arrays_.size() * kRingAlignment;
}

std::size_t Staging::make_ring(std::size_t frames) {
  if (ring_bytes(frames) > memory_bytes_) {
    const std::size_t room =
        std::max(memory_bytes_, (device_.free_bytes() + memory_bytes_) / 8 * 7);
    while (frames > 1 && ring_bytes(frames) > room) frames /= 2;
  }
  if (ring_bytes(frames) > memory_bytes_) {
    memory_.reset();
    memory_bytes_ = 0;
    memory_ = device_.allocate(ring_bytes(frames), Memory::device);
    memory_bytes_ = ring_bytes(frames);
  }
  ring_frames_ = frames;

  auto* next = static_cast<std::byte*>(memory_.get());
  auto* staged = arrays_.begin();
  view_.for_each_array([&]<class T>(FrameArray<T>& array) {
    if (staged->host != nullptr) {
      staged->device = next;
      array.data = reinterpret_cast<T*>(next);
      array.wrap = frames - 1;
      next += round_up(std::min(frames, view_.frames) * staged->frame_bytes, kRingAlignment);
    }
    ++staged;
  });
  return frames;
}

void Staging::upload(Queue queue, std::size_t first, std::size_t count) const {
  transfer(queue, true, first, count);
}

void Staging::download(Queue queue, std::size_t first, std::size_t count) const {
  transfer(queue, false, first, count);
}

void Staging::transfer(Queue queue, bool inputs, std::size_t first, std::size_t count) const {
  for (const std::size_t end = first + count; first < end; first += count) {
    const std::size_t place = first % ring_frames_;
    count = std::min(end - first, ring_frames_ - place);
    for (const StagedArray& array : arrays_) {
      if (array.host == nullptr || array.is_input != inputs) continue;
      std::byte* const host = array.host + first * array.frame_bytes;
      std::byte* const device = array.device + place * array.frame_bytes;
      device_.copy(queue, inputs ? device : host, inputs ? host : device,
                   count * array.frame_bytes);
    }
  }
}

}  // namespace parifold
