#pragma once

#include <memory>

#include "simulation/frames/frame_source.hpp"
#include "simulation/results/counts.hpp"

namespace parifold {

// Makes a batch of frames, decodes and scores them, all where the decoder is.
class FrameRunner {
 public:
  struct Scored {
    // The scores are valid until the next batch.
    std::span<const FrameScore> scores;
    double decode_seconds;
  };

  virtual ~FrameRunner() = default;

  virtual std::size_t largest_batch() const = 0;
  virtual Scored run(const ChannelModel& channel, std::uint64_t first_frame, std::size_t count) = 0;
};

// Both arguments outlive the result.
std::unique_ptr<FrameRunner> make_frame_runner(Decoder& decoder, const FrameSource& source);

}  // namespace parifold
