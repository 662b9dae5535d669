#pragma once

#include "simulation/results/point_files.hpp"
#include "simulation/run/ledger.hpp"

namespace parifold {

// Runs points one after another, and keeps their files.
class Simulator {
 public:
  // The decoder must outlive it.
  Simulator(Decoder& decoder, SimulationOptions options);

  const LocalWorker& local_worker() const { return local_worker_; }
  // The worker must outlive the last run.
  void add_helper(Worker& worker, const Settings& machine);
  bool has_unlike_machines() const;
  bool sorts_failures() const;

  // `remark` is told what the result file has of the point.
  SimulationResult run(const Channel& channel,
                       const std::function<void(const std::string&)>& remark = {});
  // Each worker's frames at the last point, the caller's first. They include those past its end.
  std::vector<std::uint64_t> shares() const;

 private:
  struct WorkerStatus {
    Worker* worker;
    bool is_busy = false;
    // Whether the worker is still busy with a point that has ended.
    bool is_stale = false;
    // Frames per second, and frames done, at the current point.
    double speed = 0;
    std::uint64_t frames = 0;
  };

  PointFiles files_for(const Channel& channel);
  void hand_out(Ledger& ledger);
  std::vector<RangeResult> collect();
  SimulationResult result_of(const Ledger& ledger, double capacity) const;
  Settings all_machines() const;

  SimulationOptions options_;
  Budget budget_;
  LocalWorker local_worker_;
  std::vector<WorkerStatus> workers_;
  std::vector<Settings> helpers_machines_;
  // Cached, because the fingerprint takes a pass over the matrix.
  Settings code_settings_;
};

}  // namespace parifold
