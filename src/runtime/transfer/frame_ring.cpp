#include "runtime/transfer/frame_ring.hpp"

#include <bit>

namespace parifold {

FrameRing::FrameRing(Device& device, const Transfer& transfer)
    : device_(device), transfer_(transfer) {
  for (auto& event : uploaded_) event = device.make_event();
}

void FrameRing::begin(std::size_t frames, std::size_t ring_frames, std::size_t frame_bytes) {
  constexpr std::size_t kUploadBytes = std::size_t{16} << 20;
  frames_ = frames;
  ring_frames_ = ring_frames;
  frames_in_an_upload_ = std::clamp<std::size_t>(std::bit_floor(kUploadBytes / frame_bytes), 1,
                                                 ceil_div(ring_frames, kFramesForALane));
  released_ = uploads_started_ = uploads_arrived_ = 0;
}

void FrameRing::abandon() noexcept {
  drain(device_, *downloads_);
  drain(device_, *uploads_);
}

std::size_t FrameRing::arrived() {
  if (uploads_arrived_ * frames_in_an_upload_ == released_) {
    start_upload();
    device_.wait(upload_event(uploads_arrived_));
  }
  while (uploads_arrived_ < uploads_started_ && device_.reached(upload_event(uploads_arrived_)))
    ++uploads_arrived_;
  return std::min(uploads_arrived_ * frames_in_an_upload_, frames_);
}

// An upload from pageable memory blocks the host, which must not keep the device waiting.
void FrameRing::upload_during(Event step) {
  while (start_upload() && !device_.reached(step)) {
  }
}

void FrameRing::release_up_to(std::size_t frame) {
  if (frame == released_) return;
  transfer_.move_frames(*downloads_, Transfer::Way::to_host, released_, frame - released_);
  // The frames that take these places must not be decoded before the download is over.
  device_.record(*downloads_, *downloaded_);
  device_.hold_until(*uploads_, *downloaded_);
  released_ = frame;
}

bool FrameRing::start_upload() {
  const std::size_t first = uploads_started_ * frames_in_an_upload_;
  if (first >= frames_ || first + frames_in_an_upload_ > released_ + ring_frames_ ||
      uploads_started_ == uploads_arrived_ + kMostUploadsUnderWay)
    return false;
  transfer_.move_frames(*uploads_, Transfer::Way::to_device, first,
                        std::min(frames_in_an_upload_, frames_ - first));
  device_.record(*uploads_, upload_event(uploads_started_++));
  return true;
}

}  // namespace parifold
