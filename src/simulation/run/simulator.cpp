#include "simulation/run/simulator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <thread>
#include <utility>

#include "codes/code_access.hpp"
#include "parifold/error.hpp"

namespace parifold {

Simulator::Simulator(Decoder& decoder, SimulationOptions options)
    : options_(std::move(options)),
      budget_(options_),
      local_worker_(decoder, options_),
      workers_{{&local_worker_}} {}

void Simulator::add_helper(Worker& worker, const Settings& machine) {
  workers_.push_back({&worker});
  helpers_machines_.push_back(machine);
}

bool Simulator::has_unlike_machines() const {
  return !helpers_machines_.empty() &&
         !std::ranges::equal(all_machines(), machine_settings(local_worker_.decoder()), {},
                             &Setting::value, &Setting::value);
}

bool Simulator::sorts_failures() const {
  const FrameSource& source = local_worker_.source();
  return source.code().has_matrix() && source.selection() == Selection::codeword;
}

// Each value that any worker has, in an order that does not depend on theirs.
Settings Simulator::all_machines() const {
  Settings all = machine_settings(local_worker_.decoder());
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::set values = {all[i].value};
    for (const Settings& machine : helpers_machines_) values.insert(machine.at(i).value);
    all[i].value = fmt::format("{}", fmt::join(values, " + "));
  }
  return all;
}

PointFiles Simulator::files_for(const Channel& channel) {
  const FrameSource& source = local_worker_.source();
  PointFiles files;
  if (options_.results_file.empty() && options_.failures_folder.empty()) return files;
  if (code_settings_.empty()) code_settings_ = code_settings(source);
  const Settings point = joined({code_settings_, channel_settings(channel, source.code())});
  if (!options_.results_file.empty())
    files.row = ResultsRow{
        options_.results_file,
        joined({point, method_settings(local_worker_.decoder(), options_), all_machines()}),
        source.counted_bits(), model_of(source.code()).readers()};
  if (!options_.failures_folder.empty())
    files.failures.emplace(options_.failures_folder, source, channel, point);
  return files;
}

SimulationResult Simulator::run(const Channel& channel,
                                const std::function<void(const std::string&)>& remark) {
  const double capacity = ChannelModel(channel, local_worker_.source().code()).capacity();
  PointFiles files = files_for(channel);
  const ResultsRow::Loaded loaded = files.row ? files.row->load() : ResultsRow::Loaded();
  if (remark && !loaded.remark.empty()) remark(loaded.remark);
  Ledger ledger(channel, budget_, loaded.standing, workers_.size());
  for (WorkerStatus& status : workers_) status = {status.worker, status.is_busy, status.is_busy};
  bool is_stopping = false;
  try {
    // A run that stops would have to wait for its own decoder anyway, so it counts those frames.
    while (!ledger.is_complete()) {
      if (!is_stopping && options_.should_stop && options_.should_stop()) {
        is_stopping = true;
        files.save_counts(ledger.standing(), true);
      }
      if (is_stopping && !workers_.front().is_busy) break;
      if (!is_stopping) hand_out(ledger);
      const std::uint64_t frames_before = ledger.standing().counts.frames;
      for (RangeResult& result : collect()) {
        const auto failed = ledger.accept(std::move(result));
        // The workers need not wait for the disk.
        if (!is_stopping && !failed.empty() && !ledger.is_complete()) hand_out(ledger);
        files.save_failures(failed, ledger.standing().counts.frame_errors, options_.first_frame);
      }
      files.save_counts(ledger.standing(), false);
      if (options_.progress && ledger.standing().counts.frames != frames_before)
        options_.progress(result_of(ledger, capacity));
    }
  } catch (const DeviceError&) {
    files.save_counts(ledger.standing(), true);
    throw;
  }
  files.save_counts(ledger.standing(), true);
  return result_of(ledger, capacity);
}

void Simulator::hand_out(Ledger& ledger) {
  for (WorkerStatus& status : workers_) {
    if (status.is_busy) continue;
    const auto range = ledger.assign(status.worker->batch(), status.speed);
    if (!range) continue;
    status.worker->start(*range);
    status.is_busy = true;
  }
}

// Other ranks cannot wake this thread, so with them it looks more often.
std::vector<RangeResult> Simulator::collect() {
  using namespace std::chrono_literals;
  const std::chrono::microseconds patience = workers_.size() == 1 ? 20ms : 500us;
  if (!workers_.front().is_busy) std::this_thread::sleep_for(patience);
  std::vector<RangeResult> results;
  for (WorkerStatus& status : workers_) {
    if (!status.is_busy) continue;
    auto result = status.worker->finished(&status == workers_.data() ? patience : 0us);
    if (!result) continue;
    status.is_busy = false;
    if (std::exchange(status.is_stale, false)) continue;
    const std::uint64_t frames = result->total().frames;
    status.frames += frames;
    status.speed = static_cast<double>(frames) / std::max(result->seconds, 1e-6);
    results.push_back(std::move(*result));
  }
  return results;
}

SimulationResult Simulator::result_of(const Ledger& ledger, double capacity) const {
  const Standing& standing = ledger.standing();
  const double rate = local_worker_.source().code().rate();
  SimulationResult result = standing.counts.result(local_worker_.source().counted_bits());
  result.capacity = capacity;
  result.efficiency = rate / capacity;
  result.inefficiency = (1 - rate) / (1 - capacity);
  result.completed = ledger.completed();
  if (sorts_failures()) result.failures = ledger.failures();
  if (result.frames == 0) return result;
  result.seconds = standing.seconds;
  result.decode_frames_per_second = static_cast<double>(result.frames) / standing.decode_seconds;
  result.frames_per_second = static_cast<double>(result.frames) / standing.seconds;
  return result;
}

std::vector<std::uint64_t> Simulator::shares() const {
  std::vector<std::uint64_t> shares(workers_.size());
  std::ranges::transform(workers_, shares.begin(), &WorkerStatus::frames);
  return shares;
}

SimulationResult simulate(Decoder& decoder, const Channel& channel,
                          const SimulationOptions& options) {
  return Simulator(decoder, options).run(channel);
}

}  // namespace parifold
