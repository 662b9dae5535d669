#include "simulation/run/ledger.hpp"

#include <limits>

#include "core/errors.hpp"

namespace parifold {
namespace {

// A range lasts long enough that waiting for its slowest frames costs little.
constexpr double kRangeSeconds = 0.75;
constexpr double kOverdueSeconds = 2;
constexpr double kFewFrames = 32;
// A range's result takes 80 bytes for each frame error.
constexpr double kMostErrorsInARange = 1 << 18;

double real(std::uint64_t count) { return static_cast<double>(count); }

void sort_failure(const Counts& frame, Failures& failures) {
  constexpr std::uint64_t kMostChecksOfATrappingSet = 16;
  if (frame.unsatisfied == 0) {
    ++failures.wrong_codewords[frame.bit_errors];
  } else if (frame.unsatisfied <= kMostChecksOfATrappingSet) {
    ++failures.trapping_sets[{frame.bit_errors, frame.unsatisfied}];
  } else {
    ++failures.others;
  }
}

}  // namespace

Budget::Budget(const SimulationOptions& options)
    : frames(options.frames.value_or(1'000'000)),
      errors(options.errors.value_or(options.frames ? std::numeric_limits<std::uint64_t>::max()
                                                    : 100)) {
  if (frames == 0 || errors == 0) refuse("frames and errors must be at least 1");
}

Ledger::Ledger(const Channel& channel, const Budget& budget, const Standing& start,
               std::size_t workers)
    : channel_(channel),
      budget_(budget),
      workers_(workers),
      standing_(start),
      earlier_seconds_(start.seconds),
      next_(start.counts.frames),
      seen_(start.counts) {}

std::optional<FrameRange> Ledger::assign(std::size_t batch, double speed) {
  if (const auto overdue = take_over(speed)) return overdue;
  if (next_ >= budget_.frames || seen_.frame_errors >= budget_.errors) return std::nullopt;

  // No more than this worker's share of what seems to be needed, so that a noisy point ends at
  // once.
  const double frames_for_an_error = real(seen_.frames + 1) / real(seen_.frame_errors + 1);
  const double needed = std::min(real(budget_.errors - seen_.frame_errors) * frames_for_an_error,
                                 real(budget_.frames - next_));
  const double wanted = std::min({std::max(real(batch), speed * kRangeSeconds),
                                  std::max(needed / real(workers_), kFewFrames),
                                  kMostErrorsInARange * frames_for_an_error});
  auto count = static_cast<std::uint64_t>(wanted);
  if (count > batch && wanted < needed) count -= count % batch;
  count = std::min(count, budget_.frames - next_);
  pending_.emplace(next_, PendingRange{count});
  next_ += count;
  return FrameRange{channel_, next_ - count, count};
}

// The counts cannot pass frames that a slow or stalled worker holds, so a faster one does them too.
std::optional<FrameRange> Ledger::take_over(double speed) {
  for (auto& [first, pending] : pending_) {
    const double age = pending.age.seconds();
    if (age < kOverdueSeconds || (speed != 0 && 2 * real(pending.count) > speed * age)) continue;
    pending.age = {};
    return FrameRange{channel_, first, pending.count};
  }
  return std::nullopt;
}

std::vector<std::uint64_t> Ledger::accept(RangeResult result) {
  std::vector<std::uint64_t> failed;
  if (pending_.erase(result.first) == 0) return failed;
  seen_.add(result.total());
  waiting_.emplace(result.first, std::move(result));
  while (!is_complete() && waiting_.contains(standing_.counts.frames))
    count(waiting_.extract(standing_.counts.frames).mapped(), failed);
  standing_.seconds = earlier_seconds_ + stopwatch_.seconds();
  return failed;
}

void Ledger::count(const RangeResult& result, std::vector<std::uint64_t>& failed) {
  Counts& counts = standing_.counts;
  for (const Counts& part : result.parts) {
    counts.add(part);
    if (part.frame_errors != 0) {
      failed.push_back(counts.frames - 1);
      sort_failure(part, failures_);
    }
    if (is_complete()) break;
  }
  const double share = real(counts.frames - result.first) / real(result.total().frames);
  standing_.decode_seconds += result.decode_seconds * share / real(workers_);
}

double Ledger::completed() const {
  const Counts& counts = standing_.counts;
  if (is_complete()) return 1;
  return std::max(real(counts.frames) / real(budget_.frames),
                  real(counts.frame_errors) / real(budget_.errors));
}

bool Ledger::is_complete() const {
  return standing_.counts.frames >= budget_.frames ||
         standing_.counts.frame_errors >= budget_.errors;
}

}  // namespace parifold
