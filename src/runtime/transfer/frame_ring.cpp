#include "runtime/transfer/frame_ring.hpp"

#include <bit>

namespace parifold {
namespace {

constexpr std::size_t kCacheLine = 64;

}  // namespace

FrameRing::Route::Route(Device& device) : queue(device.make_queue()) {
  for (Move& each : moves) each.done = device.make_event();
}

void FrameRing::begin(std::size_t frames, std::size_t ring_frames,
                      const std::function<void()>& may_stop) {
  may_stop_ = &may_stop;
  frames_ = frames;
  ring_frames_ = ring_frames;
  released_ = 0;
  open(uploads_, transfer_.input_rings());
  open(downloads_, transfer_.output_rings());
}

void FrameRing::open(Route& route, std::span<const Transfer::RingArray> rings) {
  constexpr std::size_t kMoveBytes = std::size_t{16} << 20;
  std::size_t frame_bytes = 0;
  std::size_t staged_bytes = 0;
  for (const auto& [array, is_staged] : rings) {
    frame_bytes += array.bytes;
    staged_bytes += is_staged ? array.bytes : 0;
  }
  route.rings = rings;
  route.started = route.ended = 0;
  route.frames_in_a_move =
      std::clamp<std::size_t>(std::bit_floor(kMoveBytes / std::max<std::size_t>(frame_bytes, 1)), 1,
                              ceil_div(ring_frames_, kFramesForALane));
  const std::size_t needed =
      std::min(route.frames_in_a_move, frames_) * staged_bytes + rings.size() * kCacheLine;
  for (Move& move : route.moves) {
    move.staged.reserve(rings.size());
    if (staged_bytes == 0 || needed <= move.pinned_bytes) continue;
    move.pinned = device_.allocate(needed, Memory::pinned);
    move.pinned_bytes = needed;
  }
}

void FrameRing::finish() {
  while (downloads_.ended != downloads_.started) end_move(downloads_);
  device_.finish(*uploads_.queue);
}

void FrameRing::abandon() noexcept {
  drain(device_, *downloads_.queue);
  drain(device_, *uploads_.queue);
}

std::size_t FrameRing::arrived() {
  if (*may_stop_) (*may_stop_)();
  if (uploads_.ended * uploads_.frames_in_a_move == released_) {
    start_upload();
    end_move(uploads_);
  }
  while (uploads_.ended < uploads_.started && device_.reached(*uploads_.move(uploads_.ended).done))
    ++uploads_.ended;
  return std::min(uploads_.ended * uploads_.frames_in_a_move, frames_);
}

// Staging takes the host's time, which must not keep the device waiting.
void FrameRing::upload_during(Event step) {
  while (start_upload() && !device_.reached(step)) {
  }
}

void FrameRing::release_up_to(std::size_t frame) {
  if (frame == released_) return;
  for (std::size_t count = 0; released_ < frame; released_ += count) {
    count = std::min(
        {frame - released_, downloads_.frames_in_a_move, ring_frames_ - released_ % ring_frames_});
    start_move(downloads_, released_, count);
  }
  // The frames that take these places must not be decoded before the download is over.
  device_.hold_until(*uploads_.queue, *downloads_.move(downloads_.started - 1).done);
}

bool FrameRing::start_upload() {
  const std::size_t first = uploads_.started * uploads_.frames_in_a_move;
  if (first >= frames_ || first + uploads_.frames_in_a_move > released_ + ring_frames_)
    return false;
  start_move(uploads_, first, std::min(uploads_.frames_in_a_move, frames_ - first));
  return true;
}

// The frames do not cross the ring's end.
void FrameRing::start_move(Route& route, std::size_t first, std::size_t count) {
  if (route.started == route.ended + kMostMoves) end_move(route);
  Move& move = route.move(route.started);
  const bool is_upload = &route == &uploads_;
  move.staged.clear();
  std::size_t used = 0;
  for (const auto& [array, is_staged] : route.rings) {
    if (!is_staged) continue;
    move.staged.push_back({array.array, array.conversion, array.first_byte + first * array.bytes,
                           count * array.bytes, used});
    used += round_up(count * array.bytes, kCacheLine);
  }
  if (is_upload) stage_arrays(&threads_, {move.staged, move.pinned.get()}, {});

  auto staged = move.staged.begin();
  for (const auto& [array, is_staged] : route.rings) {
    void* const host = is_staged ? static_cast<std::byte*>(move.pinned.get()) + staged++->at
                                 : array.array + array.first_byte + first * array.bytes;
    void* const device = transfer_.memory() + array.at + first % ring_frames_ * array.bytes;
    device_.copy(*route.queue, is_upload ? device : host, is_upload ? host : device,
                 count * array.bytes);
  }
  device_.record(*route.queue, *move.done);
  ++route.started;
}

void FrameRing::end_move(Route& route) {
  const Move& move = route.move(route.ended++);
  device_.wait(*move.done);
  if (&route == &downloads_) stage_arrays(&threads_, {}, {move.staged, move.pinned.get()});
}

}  // namespace parifold
