#pragma once

#include <memory>

#include "simulation/results/counts.hpp"
#include "simulation/frames/frame_source.hpp"

namespace parifold {

// Makes a batch of frames, decodes and scores them, all where the decoder is.
class Trials {
 public:
  struct Scored {
    // They last until the next batch.
    std::span<const FrameScore> scores;
    double decode_seconds;
  };

  virtual ~Trials() = default;

  virtual std::size_t largest_batch() const = 0;
  virtual Scored run(const ChannelModel& channel, std::uint64_t first_frame, std::size_t count) = 0;
};

// Both arguments outlive the result.
std::unique_ptr<Trials> make_host_trials(Decoder& decoder, const FrameSource& source);
std::unique_ptr<Trials> make_device_trials(Decoder& decoder, const FrameSource& source);

}  // namespace parifold
