#pragma once

#include "simulation/results/point_files.hpp"
#include "simulation/run/ledger.hpp"

namespace parifold {

// Runs points one after another, and keeps their files.
class Simulator {
 public:
  // The decoder must outlive it.
  Simulator(Decoder& decoder, SimulationOptions options);

  const RangeSimulator& range_simulator() const { return range_simulator_; }
  // It must outlive the last run.
  void add_helper(Worker& worker, const Settings& machine);
  bool has_unlike_machines() const;

  // `remark` is told what the result file has of the point.
  SimulationResult run(const Channel& channel,
                       const std::function<void(const std::string&)>& remark = {});
  // Each worker's frames at the last point, the caller's first. They include those past its end.
  std::vector<std::uint64_t> shares() const;

 private:
  struct WorkerStatus {
    Worker* worker;
    bool is_busy = false;
    // With a point that has ended.
    bool is_stale = false;
    // At this point.
    double speed = 0;
    std::uint64_t frames = 0;
  };

  PointFiles files_for(const Channel& channel);
  void hand_out(Ledger& ledger);
  std::vector<RangeResult> collect();
  SimulationResult result_of(const Ledger& ledger, double capacity) const;
  const Settings& settings_of_code();
  Settings all_machines() const;

  SimulationOptions options_;
  Budget budget_;
  RangeSimulator range_simulator_;
  std::unique_ptr<Worker> own_worker_;
  std::vector<WorkerStatus> workers_;
  std::vector<Settings> helpers_machines_;
  // A fingerprint takes a pass over the matrix.
  Settings code_settings_;
};

}  // namespace parifold
