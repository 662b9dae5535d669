#pragma once

#include <optional>

#include "core/stopwatch.hpp"
#include "simulation/results/failure_files.hpp"
#include "simulation/results/results_file.hpp"

namespace parifold {

// What a point leaves on the disk.
class PointFiles {
 public:
  std::optional<ResultsRow> row;
  std::optional<FailureFiles> failures;

  // `failed` lists the latest failed frames, and `errors` counts all failed frames so far.
  void save_failures(const std::vector<std::uint64_t>& failed, std::uint64_t errors,
                     std::uint64_t first_frame) const {
    const std::uint64_t before = errors - failed.size();
    for (std::size_t i = 0; failures && i < failed.size() && before + i < FailureFiles::kMostFrames;
         ++i)
      failures->save(first_frame + failed[i]);
  }

  // The first counts are saved at once, which shows early whether the file can be written.
  void save_counts(const Standing& standing, bool is_last) {
    if (!row || standing.counts.frames == saved_frames_) return;
    if (!is_last && saved_frames_ != 0 && since_save_.seconds() < kSecondsBetweenSaves) return;
    row->save(standing);
    saved_frames_ = standing.counts.frames;
    since_save_ = {};
  }

 private:
  static constexpr double kSecondsBetweenSaves = 2;

  std::uint64_t saved_frames_ = 0;
  Stopwatch since_save_;
};

}  // namespace parifold
