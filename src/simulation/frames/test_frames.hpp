#pragma once

#include <vector>

#include "core/thread_pool.hpp"
#include "parifold/decoder.hpp"
#include "simulation/frames/frame_source.hpp"
#include "simulation/results/counts.hpp"

namespace parifold {

enum class FramePlace : std::uint8_t { pinned, pageable, device };

// Frames from a source with their right answers, and the buffers to decode them in.
class TestFrames {
 public:
  TestFrames(Decoder& decoder, const FrameSource& source, SoftType type, std::size_t capacity);

  std::size_t capacity() const { return capacity_; }

  // Makes `count` frames, in pinned memory.
  void generate(ThreadPool& pool, const ChannelModel& channel, std::uint64_t first_number,
                std::size_t count);

  // Copy the first `count` frames' input from pinned memory, and their output back.
  void send_input(FramePlace to, std::size_t count);
  void fetch_output(FramePlace from, std::size_t count);
  void clear_output();

  void decode(FramePlace place, std::size_t first, std::size_t count);
  // The frame's output must be in pinned memory.
  FrameScore score(std::size_t frame) const;

 private:
  // One array of the call, in each place that has been asked for.
  class FrameStore {
   public:
    FrameStore(const Decoder& decoder, std::size_t capacity, std::size_t frame_bytes);
    template <class T>
    std::span<T> frames(FramePlace place, std::size_t first, std::size_t count) const;
    void send(FramePlace to, std::size_t count);
    void fetch(FramePlace from, std::size_t count);

   private:
    const Decoder& decoder_;
    std::size_t frame_bytes_;
    Buffer pinned_;
    Buffer device_;
    mutable std::vector<std::byte> pageable_;
  };

  // A CPU has only one kind of memory.
  FramePlace actual(FramePlace place) const {
    return decoder_.on_gpu() ? place : FramePlace::pinned;
  }

  Decoder& decoder_;
  const FrameSource& source_;
  SoftType type_;
  std::size_t capacity_;
  FrameStore input_;
  FrameStore syndromes_;
  FrameStore bits_;
  FrameStore outcomes_;
  std::vector<std::uint8_t> truth_;
};

}  // namespace parifold
