#pragma once

#include <chrono>
#include <optional>

#include "simulation/run/frame_runner.hpp"

namespace parifold {

// Some of a point's frames, numbered from the point's first.
struct FrameRange {
  Channel channel;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// What became of them.
struct RangeResult {
  std::uint64_t first = 0;
  // A part ends at each frame error, so that a point can end at any of them.
  std::vector<Counts> parts;
  double seconds = 0;
  double decode_seconds = 0;

  Counts total() const;
};

// One decoder's part in a simulation.
class RangeSimulator {
 public:
  // The decoder must outlive it.
  RangeSimulator(Decoder& decoder, const SimulationOptions& options);

  const Decoder& decoder() const { return decoder_; }
  const FrameSource& source() const { return source_; }

  std::size_t least_batch() const;
  RangeResult work(const FrameRange& range);

 private:
  Decoder& decoder_;
  FrameSource source_;
  std::uint64_t first_frame_;
  std::uint64_t tolerated_errors_;
  // A point that a result file has whole needs none.
  std::unique_ptr<FrameRunner> runner_;
};

// Works on one range at a time, while the caller goes on.
class Worker {
 public:
  virtual ~Worker() = default;

  // It gets at least this many frames, if they are needed.
  virtual std::size_t batch() const = 0;
  virtual void start(const FrameRange& range) = 0;
  // Waits no longer than `patience`. It throws what the work has thrown.
  virtual std::optional<RangeResult> finished(std::chrono::microseconds patience) = 0;
};

// It runs in a thread of its own.
std::unique_ptr<Worker> make_local_worker(RangeSimulator& range_simulator);

}  // namespace parifold
