#pragma once

#include <chrono>
#include <future>
#include <optional>

#include "simulation/run/frame_runner.hpp"

namespace parifold {

// Some of a point's frames, numbered from the point's first.
struct FrameRange {
  Channel channel;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// Error counts for a range of frames.
struct RangeResult {
  std::uint64_t first = 0;
  // A part ends at each frame error, so that a point can end at any of them.
  std::vector<Counts> parts;
  double seconds = 0;
  double decode_seconds = 0;

  Counts total() const;
};

// Works on one range at a time, while the caller goes on.
class Worker {
 public:
  virtual ~Worker() = default;

  // The worker is given at least this many frames, if the point still needs them.
  virtual std::size_t batch() const = 0;
  virtual void start(const FrameRange& range) = 0;
  // Waits no longer than `patience`. It throws what the work has thrown.
  virtual std::optional<RangeResult> finished(std::chrono::microseconds patience) = 0;
};

// Simulates frames with a decoder of this process. `start` calls `work` in a second thread.
class LocalWorker : public Worker {
 public:
  // The decoder must outlive the worker.
  LocalWorker(Decoder& decoder, const SimulationOptions& options);

  const Decoder& decoder() const { return decoder_; }
  const FrameSource& source() const { return source_; }
  RangeResult work(const FrameRange& range);

  std::size_t batch() const override { return batch_; }
  void start(const FrameRange& range) override;
  std::optional<RangeResult> finished(std::chrono::microseconds patience) override;

 private:
  Decoder& decoder_;
  FrameSource source_;
  std::uint64_t first_frame_;
  std::uint64_t tolerated_errors_;
  std::size_t batch_;
  // Made on first use, because a point that is complete in the results file needs no runner.
  std::unique_ptr<FrameRunner> runner_;
  // Declared last, so that its destructor waits for the thread while the other members still exist.
  std::future<RangeResult> running_;
};

}  // namespace parifold
