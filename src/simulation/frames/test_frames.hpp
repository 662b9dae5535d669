#pragma once

#include <vector>

#include "core/thread_pool.hpp"
#include "parifold/decoder.hpp"
#include "simulation/frames/frame_source.hpp"
#include "simulation/results/counts.hpp"

namespace parifold {

enum class FramePlace : std::uint8_t { pinned, pageable, device };

// What the decoder is told of the noise in symbols.
enum class Variances : std::uint8_t { estimated, call, symbol };

// The form in which test frames reach the decoder.
struct TestInput {
  SoftType type = SoftType::f32;
  // Whether they are symbols instead of LLRs.
  bool is_complex = false;
  Variances variances = Variances::estimated;

  std::size_t frame_bytes(const Code& code, const ChannelModel& channel) const;
};

// Frames from a source with their right answers, and the buffers to decode them in.
class TestFrames {
 public:
  // Any `input` but float LLRs needs the channel, which must outlive the frames.
  TestFrames(Decoder& decoder, const FrameSource& source, std::size_t capacity,
             const TestInput& input = {}, const ChannelModel* channel = nullptr);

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
  TestInput form_;
  const ChannelModel* channel_;
  std::size_t capacity_;
  FrameStore input_;
  FrameStore variances_;
  FrameStore syndromes_;
  FrameStore bits_;
  FrameStore outcomes_;
  std::vector<std::uint8_t> truth_;
};

}  // namespace parifold
