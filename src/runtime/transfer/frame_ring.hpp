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
  FrameRing(Device& device, ThreadPool& threads, const Transfer& transfer)
      : device_(device), threads_(threads), transfer_(transfer) {}

  // `may_stop` is called before each step, unless it is empty. It must stay until `finish`.
  void begin(std::size_t frames, std::size_t ring_frames, const std::function<void()>& may_stop);
  // Returns when the outputs are in the host's arrays.
  void finish();
  void abandon() noexcept;

  std::size_t arrived() override;
  void upload_during(Event step) override;
  void release_up_to(std::size_t frame) override;

 private:
  static constexpr std::size_t kMostMoves = 4;

  // The copies of some frames.
  struct Move {
    std::shared_ptr<Event> done;
    // For the arrays that are staged.
    std::shared_ptr<void> pinned = {};
    std::size_t pinned_bytes = 0;
    std::vector<StagedArray> staged = {};
  };

  // The moves that go one way, which take turns.
  struct Route {
    explicit Route(Device& device);
    Move& move(std::size_t number) { return moves[number % kMostMoves]; }

    std::shared_ptr<Queue> queue;
    std::array<Move, kMostMoves> moves;
    std::span<const Transfer::RingArray> rings;
    std::size_t frames_in_a_move = 0;
    std::size_t started = 0;
    std::size_t ended = 0;
  };

  void open(Route& route, std::span<const Transfer::RingArray> rings);
  void start_move(Route& route, std::size_t first, std::size_t count);
  void end_move(Route& route);
  bool start_upload();

  Device& device_;
  ThreadPool& threads_;
  const Transfer& transfer_;
  const std::function<void()>* may_stop_ = nullptr;
  Route uploads_{device_};
  Route downloads_{device_};
  std::size_t frames_ = 0;
  std::size_t ring_frames_ = 0;
  std::size_t released_ = 0;
};

}  // namespace parifold
