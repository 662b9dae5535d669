#pragma once

#include <vector>

#include "core/thread_pool.hpp"
#include "parifold/decoder.hpp"
#include "simulation/results/counts.hpp"
#include "simulation/frames/frame_source.hpp"

namespace parifold {

enum class Place : std::uint8_t { pinned, pageable, device };

// Frames from a source with their right answers, and the buffers to decode them in.
class TestFrames {
 public:
  TestFrames(Decoder& decoder, const FrameSource& source, SoftType type, std::size_t capacity);

  std::size_t capacity() const { return capacity_; }

  // Makes `count` frames, in pinned memory.
  void generate(ThreadPool& pool, const ChannelModel& channel, std::uint64_t first_number,
                std::size_t count);

  // Copy the first `count` frames' input from pinned memory, and their output back.
  void send_input(Place to, std::size_t count);
  void fetch_output(Place from, std::size_t count);
  void clear_output();

  void decode(Place place, std::size_t first, std::size_t count);
  // Of a frame whose output is in pinned memory.
  FrameScore score(std::size_t frame) const;

 private:
  // One array of the call, in each place that has been asked for.
  class Array {
   public:
    Array(const Decoder& decoder, std::size_t capacity, std::size_t frame_bytes);
    template <class T>
    std::span<T> frames(Place place, std::size_t first, std::size_t count) const;
    void send(Place to, std::size_t count);
    void fetch(Place from, std::size_t count);

   private:
    const Decoder& decoder_;
    std::size_t frame_bytes_;
    Buffer pinned_;
    Buffer device_;
    mutable std::vector<std::byte> pageable_;
  };

  // A CPU has only one kind of memory.
  Place actual(Place place) const { return decoder_.on_gpu() ? place : Place::pinned; }

  Decoder& decoder_;
  const FrameSource& source_;
  SoftType type_;
  std::size_t capacity_;
  Array input_;
  Array syndromes_;
  Array bits_;
  Array outcomes_;
  std::vector<std::uint8_t> truth_;
};

}  // namespace parifold
