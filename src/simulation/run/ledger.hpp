#pragma once

#include <map>

#include "core/stopwatch.hpp"
#include "simulation/run/worker.hpp"

namespace parifold {

struct Budget {
  explicit Budget(const SimulationOptions& options);

  std::uint64_t frames;
  std::uint64_t errors;
};

// Hands out one point's frames, and counts what comes back in their order, and not past the last
// error. So the counts are the same however the frames were shared, and no slow frame is left out.
class Ledger {
 public:
  Ledger(const Channel& channel, const Budget& budget, const Standing& start, std::size_t workers);

  // For a worker that has done `speed` frames a second at this point, or 0 if that is not known.
  // None if it has to wait for others.
  std::optional<FrameRange> assign(std::size_t batch, double speed);

  // Returns the numbers of the failed frames that this lets it count.
  std::vector<std::uint64_t> accept(RangeResult result);

  const Standing& standing() const { return standing_; }
  // Of the frames that this ledger has counted, if their errors are those of whole codewords.
  const Failures& failures() const { return failures_; }
  // The fraction of the point that is done, from 0 to 1.
  double completed() const;
  bool is_complete() const;

 private:
  struct PendingRange {
    std::uint64_t count;
    Stopwatch age = {};
  };

  std::optional<FrameRange> take_over(double speed);
  void count(const RangeResult& result, std::vector<std::uint64_t>& failed);

  Channel channel_;
  Budget budget_;
  std::size_t workers_;
  Standing standing_;
  Failures failures_;
  double earlier_seconds_;
  Stopwatch stopwatch_;

  std::uint64_t next_;
  // Ranges in progress, and results that came back early. The key is the first frame.
  std::map<std::uint64_t, PendingRange> pending_;
  std::map<std::uint64_t, RangeResult> waiting_;
  // The counts of all results received, including those that are waiting.
  Counts seen_;
};

}  // namespace parifold
