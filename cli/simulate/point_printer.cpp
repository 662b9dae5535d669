#include "simulate/point_printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "code_summary.hpp"
#include "simulation/channel/channel.hpp"

namespace parifold::cli {
namespace {

constexpr const char* kRow =
    "{:>7} {:>11} {:>7} {:>6} {:>10} {:>20} {:>9} {:>6} {:>6} {:>13} {:>8} {:>6} {:>9} {:>9}{}";

double gigabits(double frames_per_second, std::size_t bits) {
  return frames_per_second * static_cast<double>(bits) / 1e9;
}

// As key reconciliation states it.
struct Efficiency {
  const char* name;
  double value;
  const char* meaning;
};

Efficiency efficiency_of(Noise noise, const SimulationResult& result) {
  if (noise == Noise::crossover) return {"f", result.inefficiency, "(1 - rate) / h(p)"};
  return {"beta", result.efficiency, "rate / capacity"};
}

std::string interval_text(const SimulationResult& result) {
  const auto [low, high] = result.fer_interval();
  return result.frame_errors == 0 ? fmt::format("below {:.2e}", high)
                                  : fmt::format("{:.2e} to {:.2e}", low, high);
}

// No errors do not show that the rate is 0.
std::string fer_text(const SimulationResult& result) {
  return result.frame_errors == 0 ? fmt::format("< {:.2e}", result.fer_interval().high)
                                  : fmt::format("{:.2e}", result.fer);
}

const char* mark_of(const SimulationResult& result) {
  return result.completed == 1 ? "" : "  (stopped early)";
}

std::string time_text(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

// A weight is named as in "12", and a trapping set as in "(12, 4)".
template <class Frames>
NamedCounts named(const Frames& frames) {
  NamedCounts counts;
  for (const auto& [kind, count] : frames) counts.emplace_back(fmt::format("{}", kind), count);
  return counts;
}

std::string commonest_text(NamedCounts counts, std::string_view prefix) {
  constexpr std::size_t kMostShown = 8;
  std::ranges::stable_sort(counts, std::greater(), &NamedCounts::value_type::second);
  std::uint64_t total = 0;
  std::string text;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    total += counts[i].second;
    if (i < kMostShown)
      text += fmt::format("{} {} of {}{}", i == 0 ? ':' : ',', counts[i].second, prefix,
                          counts[i].first);
  }
  return fmt::format("{}{}{}", total, text, counts.size() > kMostShown ? ", and rarer ones" : "");
}

void print_failures(const Failures& failures) {
  print_fact("wrong codewords", commonest_text(named(failures.wrong_codewords), "weight "));
  print_fact("trapping sets", commonest_text(named(failures.trapping_sets), ""));
  print_fact("other failures", fmt::format("{}", failures.others));
}

}  // namespace

PointPrinter::PointPrinter(const SimulateArguments& arguments, const Decoder& decoder,
                           std::size_t ranks, const std::vector<Channel>& points)
    : arguments_(arguments),
      decoder_(decoder),
      code_(decoder.code()),
      table_(points.size() > 1),
      code_fields_(arguments.json ? code_fields(code_) : Fields()) {
  if (arguments_.json) return;
  const Channel& first = points.front();
  print_code(code_);
  print_fact("device", fmt::format("{} ({} kernel){}", decoder_.device(), decoder_.kernel(),
                                   ranks > 1 ? fmt::format(", on rank 0 of {}", ranks) : ""));
  if (first.modulation != Modulation::bpsk) print_fact("modulation", modulation_name(first));
  if (first.fading != Fading::none) print_fact("fading", name_of(first.fading));
  if (!table_) return;
  print_line("");
  print_line(fmt::format(kRow, name_of(first.noise), "frames", "errors", "undet.", "FER",
                         "95% interval", "BER", "worst",
                         fmt::format(">{}", arguments_.simulation.tolerated_errors), "iterations",
                         "capacity", efficiency_of(first.noise, {}).name, "Mb/s", "loop Mb/s", ""));
}

void PointPrinter::begin(const Channel& point) {
  point_ = point;
  progress_.emplace();
  start_.reset();
}

void PointPrinter::show_progress(const SimulationResult& so_far) {
  if (!start_) start_ = {so_far.completed};
  const int verbosity = arguments_.peer.verbosity;
  if (!progress_ || (verbosity == 1 && !progress_->due())) return;
  std::string line = fmt::format("{} {}: {:.0f}%, {} frames, {} errors, FER {}",
                                 name_of(point_.noise), point_.value, 100 * so_far.completed,
                                 so_far.frames, so_far.frame_errors, fer_text(so_far));
  if (const double gained = so_far.completed - start_->completed; gained > 0)
    line += fmt::format(", {} left",
                        time_text(start_->since.seconds() * (1 - so_far.completed) / gained));
  if (verbosity == 3)
    line += fmt::format(", {} wrong bits, {:.1f} iterations", so_far.bit_errors,
                        so_far.mean_iterations);
  if (verbosity == 1) {
    progress_->show(line);
  } else {
    note(line);
  }
}

void PointPrinter::print(const SimulationResult& result, const std::vector<std::uint64_t>& shares) {
  progress_.reset();
  if (result.frames == 0) return;
  if (arguments_.json) {
    print_json(result, shares);
  } else if (table_) {
    print_row(result);
  } else {
    print_in_full(result);
  }
  if (arguments_.sorts_failures && result.failures && !arguments_.json)
    print_failures(*result.failures);
}

void PointPrinter::print_row(const SimulationResult& result) const {
  const auto megabits = [&](double frames_per_second) {
    return fmt::format("{:.1f}", 1e3 * gigabits(frames_per_second, code_.k()));
  };
  print_line(fmt::format(kRow, fmt::format("{:g}", point_.value), result.frames,
                         result.frame_errors, result.undetected, fer_text(result),
                         interval_text(result), fmt::format("{:.2e}", result.ber),
                         result.most_errors, result.above_tolerance,
                         fmt::format("{}/{:.1f}/{}", result.least_iterations,
                                     result.mean_iterations, result.most_iterations),
                         fmt::format("{:.4f}", result.capacity),
                         fmt::format("{:.3f}", efficiency_of(point_.noise, result).value),
                         megabits(result.decode_frames_per_second),
                         megabits(result.frames_per_second), mark_of(result)));
}

void PointPrinter::print_in_full(const SimulationResult& result) const {
  const auto speed = [&](double frames_per_second) {
    return fmt::format("{:.1f} Mb/s of messages, {:.1f} Mb/s of all n bits",
                       1e3 * gigabits(frames_per_second, code_.k()),
                       1e3 * gigabits(frames_per_second, code_.n()));
  };
  print_line("");
  print_fact("channel", fmt::format("{} {}", name_of(point_.noise), point_.value));
  print_fact("capacity", fmt::format("{:.5f} bits for each bit sent", result.capacity));
  const auto [name, value, meaning] = efficiency_of(point_.noise, result);
  print_fact("efficiency", fmt::format("{} = {:.4f}, which is {}", name, value, meaning));
  print_fact("frames",
             fmt::format("{} in {:.2f} s{}", result.frames, result.seconds, mark_of(result)));
  print_fact("frame errors", fmt::format("{} (FER {:.3e}), {} undetected", result.frame_errors,
                                         result.fer, result.undetected));
  print_fact("FER, 95% interval", interval_text(result));
  print_fact("bit errors", fmt::format("{} (BER {:.3e}), at most {} in a frame", result.bit_errors,
                                       result.ber, result.most_errors));
  print_fact("above tolerance",
             fmt::format("{} frames with more than {} wrong bits", result.above_tolerance,
                         arguments_.simulation.tolerated_errors));
  print_fact("iterations", fmt::format("least {}, mean {:.2f}, most {}", result.least_iterations,
                                       result.mean_iterations, result.most_iterations));
  print_fact("decoding alone", speed(result.decode_frames_per_second));
  print_fact("whole loop", speed(result.frames_per_second));
}

void PointPrinter::print_json(const SimulationResult& result,
                              const std::vector<std::uint64_t>& shares) const {
  const Interval interval = result.fer_interval();
  Fields fields = {
      {name_of(point_.noise), point_.value},
      {"modulation", modulation_name(point_)},
      {"fading", name_of(point_.fading)},
      {"complete", result.completed == 1},
      {"frames", result.frames},
      {"frame_errors", result.frame_errors},
      {"bit_errors", result.bit_errors},
      {"undetected", result.undetected},
      {"fer", result.fer},
      {"fer_low", interval.low},
      {"fer_high", interval.high},
      {"ber", result.ber},
      {"most_errors", result.most_errors},
      {"tolerance", arguments_.simulation.tolerated_errors},
      {"above_tolerance", result.above_tolerance},
      {"least_iterations", std::uint64_t{result.least_iterations}},
      {"mean_iterations", result.mean_iterations},
      {"most_iterations", std::uint64_t{result.most_iterations}},
      {"capacity", result.capacity},
      {"efficiency", result.efficiency},
      {efficiency_of(point_.noise, result).name, efficiency_of(point_.noise, result).value},
      {"seconds", result.seconds},
      {"frames_per_second", result.frames_per_second},
      {"rank_frames", shares},
      {"info_gbps", gigabits(result.decode_frames_per_second, code_.k())},
      {"frame_gbps", gigabits(result.decode_frames_per_second, code_.n())},
      {"host_info_gbps", gigabits(result.frames_per_second, code_.k())},
      {"host_frame_gbps", gigabits(result.frames_per_second, code_.n())},
      {"device", decoder_.device()},
      {"kernel", decoder_.kernel()}};
  if (arguments_.sorts_failures && result.failures) {
    fields.push_back({"wrong_codewords", named(result.failures->wrong_codewords)});
    fields.push_back({"trapping_sets", named(result.failures->trapping_sets)});
    fields.push_back({"other_failures", result.failures->others});
  }
  for (const Field& field : code_fields_) fields.push_back(field);
  print_line(json_line(fields));
}

}  // namespace parifold::cli
