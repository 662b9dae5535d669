#pragma once

#include <array>

#include "backends/gpu/streamed_kernel.hpp"
#include "runtime/transfer/transfer.hpp"

namespace parifold {

// Feeds a streamed kernel with frames from the host, and takes away those that are done.
class FrameRing : public FrameFeed {
 public:
  // Frames leave the ring in order, so it must have room for those that overtake a slow one.
  static constexpr std::size_t kFramesForALane = 4;

  // The rings are those that `transfer` has staged.
  FrameRing(Device& device, const Transfer& transfer);

  // A frame has `frame_bytes` in host arrays.
  void begin(std::size_t frames, std::size_t ring_frames, std::size_t frame_bytes);
  // Returns when the outputs are in the host's arrays.
  void finish() { device_.finish(*downloads_); }
  void abandon() noexcept;

  std::size_t arrived() override;
  void upload_during(Event step) override;
  void release_up_to(std::size_t frame) override;

 private:
  static constexpr std::size_t kMostUploadsUnderWay = 8;

  Event upload_event(std::size_t upload) const { return *uploaded_[upload % kMostUploadsUnderWay]; }
  bool start_upload();

  Device& device_;
  const Transfer& transfer_;
  std::shared_ptr<Queue> uploads_ = device_.make_queue();
  std::shared_ptr<Queue> downloads_ = device_.make_queue();
  std::shared_ptr<Event> downloaded_ = device_.make_event();
  std::array<std::shared_ptr<Event>, kMostUploadsUnderWay> uploaded_;

  std::size_t frames_ = 0;
  std::size_t ring_frames_ = 0;
  std::size_t frames_in_an_upload_ = 0;
  std::size_t uploads_started_ = 0;
  std::size_t uploads_arrived_ = 0;
  std::size_t released_ = 0;
};

}  // namespace parifold
