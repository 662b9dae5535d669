#include <cmath>

#include "code_summary.hpp"
#include "commands.hpp"
#include "core/errors.hpp"
#include "open_decoder.hpp"
#include "value_list.hpp"

namespace parifold::cli {
namespace {

// Says the form of kunzjacq/ldpc_decoder in our own terms, all but -b, which needs the code.
void translate_peer_form(SimulateArguments& arguments) {
  constexpr int kMostLog2InFlight = 30;
  const PeerArguments& peer = arguments.peer;
  if (!peer.channel || !peer.noise) refuse("-f needs -c, the channel, and -n, its noise");
  if (*peer.channel != 0 && *peer.channel != 1) {
    refuse("-c is 0 for the binary symmetric channel or 1 for AWGN, not {}", *peer.channel);
  }
  if (peer.log2_in_flight < 0 || peer.log2_in_flight > kMostLog2InFlight) {
    refuse("-p must be from 0 to {}, not {}", kMostLog2InFlight, peer.log2_in_flight);
  }
  if (peer.verbosity < 1 || peer.verbosity > 3)
    refuse("-l must be 1, 2 or 3, not {}", peer.verbosity);
  const double tolerated = peer.tolerated_ber.value_or(0);
  if (std::isnan(tolerated) || tolerated < 0 || tolerated > 1) {
    refuse("-b must be from 0 to 1, not {}", tolerated);
  }
  const double frames = std::ldexp(
      static_cast<double>(peer.multiple) * static_cast<double>(peer.runs), peer.log2_in_flight);
  if (frames < 1 || frames > 0x1p53) refuse("-p, -m and -r give {} frames, not 1 to 2^53", frames);

  arguments.code.name = peer.file;
  arguments.channel = {*peer.channel == 0 ? Noise::crossover : Noise::sigma,
                       fmt::format("{}", *peer.noise)};
  arguments.decoder.frames_in_flight = std::size_t{1} << peer.log2_in_flight;
  arguments.simulation.frames = static_cast<std::uint64_t>(frames);
  if (!arguments.schedule_given) arguments.decoder.schedule = Schedule::flooding;
}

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

// Prints each point as JSON, as a row of a table or, if it is the only one, in full.
class Printer {
 public:
  Printer(const SimulateArguments& arguments, const Decoder& decoder, std::size_t points)
      : arguments_(arguments), decoder_(decoder), code_(decoder.code()), table_(points > 1) {}

  void print_heading(Noise noise) const {
    if (arguments_.json) return;
    print_code(code_);
    print_fact("device", fmt::format("{} ({} kernel)", decoder_.device(), decoder_.kernel()));
    if (!table_) return;
    print_line(fmt::format(
        "\n{:>9} {:>8} {:>6} {:>9} {:>7} {:>9} {:>9} {:>6} {:>6} {:>15} {:>9} {:>9}",
        name_of(noise), "capacity", efficiency_of(noise, {}).name, "frames", "errors", "FER", "BER",
        "worst", fmt::format(">{}", arguments_.simulation.tolerated_errors), "iterations", "Mb/s",
        "host Mb/s"));
  }

  void print(const Channel& point, const SimulationResult& result) const {
    if (arguments_.json) {
      print_json(point, result);
    } else if (table_) {
      print_row(point, result);
    } else {
      print_in_full(point, result);
    }
  }

 private:
  void print_row(const Channel& point, const SimulationResult& result) const {
    print_line(fmt::format(
        "{:>9g} {:>8.4f} {:>6.3f} {:>9} {:>7} {:>9.2e} {:>9.2e} {:>6} {:>6} {:>15} {:>9.1f} "
        "{:>9.1f}",
        point.value, result.capacity, efficiency_of(point.noise, result).value, result.frames,
        result.frame_errors, result.fer, result.ber, result.most_errors, result.above_tolerance,
        fmt::format("{}/{:.1f}/{}", result.least_iterations, result.mean_iterations,
                    result.most_iterations),
        1e3 * gigabits(result.frames_per_second, code_.k()),
        1e3 * gigabits(result.host_frames_per_second, code_.k())));
  }

  void print_in_full(const Channel& point, const SimulationResult& result) const {
    const auto speed = [&](double frames_per_second) {
      return fmt::format("{:.1f} Mb/s of messages, {:.1f} Mb/s of all n bits",
                         1e3 * gigabits(frames_per_second, code_.k()),
                         1e3 * gigabits(frames_per_second, code_.n()));
    };
    print_line("");
    print_fact("channel", fmt::format("{} {}", name_of(point.noise), point.value));
    print_fact("capacity", fmt::format("{:.5f} bits for each bit sent", result.capacity));
    const auto [name, value, meaning] = efficiency_of(point.noise, result);
    print_fact("efficiency", fmt::format("{} = {:.4f}, which is {}", name, value, meaning));
    print_fact("frames", fmt::format("{} in {:.2f} s", result.frames, result.seconds));
    print_fact("frame errors", fmt::format("{} (FER {:.3e}), {} undetected", result.frame_errors,
                                           result.fer, result.undetected));
    print_fact("bit errors", fmt::format("{} (BER {:.3e}), at most {} in a frame",
                                         result.bit_errors, result.ber, result.most_errors));
    print_fact("above tolerance",
               fmt::format("{} frames with more than {} wrong bits", result.above_tolerance,
                           arguments_.simulation.tolerated_errors));
    print_fact("iterations", fmt::format("least {}, mean {:.2f}, most {}", result.least_iterations,
                                         result.mean_iterations, result.most_iterations));
    print_fact("without transfers", speed(result.frames_per_second));
    print_fact("with transfers", speed(result.host_frames_per_second));
  }

  void print_json(const Channel& point, const SimulationResult& result) const {
    Fields fields = {
        {name_of(point.noise), point.value},
        {"frames", result.frames},
        {"frame_errors", result.frame_errors},
        {"bit_errors", result.bit_errors},
        {"undetected", result.undetected},
        {"fer", result.fer},
        {"ber", result.ber},
        {"most_errors", result.most_errors},
        {"tolerance", arguments_.simulation.tolerated_errors},
        {"above_tolerance", result.above_tolerance},
        {"least_iterations", std::uint64_t{result.least_iterations}},
        {"mean_iterations", result.mean_iterations},
        {"most_iterations", std::uint64_t{result.most_iterations}},
        {"capacity", result.capacity},
        {"efficiency", result.efficiency},
        {efficiency_of(point.noise, result).name, efficiency_of(point.noise, result).value},
        {"seconds", result.seconds},
        {"info_gbps", gigabits(result.frames_per_second, code_.k())},
        {"frame_gbps", gigabits(result.frames_per_second, code_.n())},
        {"host_info_gbps", gigabits(result.host_frames_per_second, code_.k())},
        {"host_frame_gbps", gigabits(result.host_frames_per_second, code_.n())},
        {"device", decoder_.device()},
        {"kernel", decoder_.kernel()}};
    for (const Field& field : code_fields_) fields.push_back(field);
    print_line(json_line(fields));
  }

  const SimulateArguments& arguments_;
  const Decoder& decoder_;
  const Code& code_;
  bool table_;
  // The fingerprint and the degrees each take a pass over the matrix.
  Fields code_fields_ = arguments_.json ? code_fields(code_) : Fields();
};

void show_progress(Progress& progress, int verbosity, const Channel& point,
                   const SimulationResult& so_far) {
  if (verbosity == 1 && !progress.due()) return;
  std::string line =
      fmt::format("{} {}: {} frames, {} errors, FER {:.2e}, {:.0f} s", name_of(point.noise),
                  point.value, so_far.frames, so_far.frame_errors, so_far.fer, so_far.seconds);
  if (verbosity == 3) {
    line += fmt::format(", {} wrong bits, {:.1f} iterations", so_far.bit_errors,
                        so_far.mean_iterations);
  }
  if (verbosity == 1) {
    progress.show(line);
  } else {
    note(line);
  }
}

}  // namespace

Status run(SimulateArguments arguments) {
  if (!arguments.peer.file.empty()) translate_peer_form(arguments);
  if (arguments.code.name.empty()) refuse("CODE is required (see --help)");
  const Code code = arguments.code.load();
  if (const auto rate = arguments.peer.tolerated_ber) {
    // 0.29 * 100 is a hair below 29 in binary.
    arguments.simulation.tolerated_errors =
        static_cast<std::uint64_t>(*rate * static_cast<double>(code.n()) * (1 + 1e-14));
  }
  const std::vector<Channel> points = channel_points(arguments.channel, code);
  Decoder decoder = open_decoder(code, arguments.decoder);

  const Printer printer(arguments, decoder, points.size());
  printer.print_heading(points.front().noise);
  for (const Channel& point : points) {
    Progress progress;
    arguments.simulation.progress = [&](const SimulationResult& so_far) {
      show_progress(progress, arguments.peer.verbosity, point, so_far);
    };
    const SimulationResult result = simulate(decoder, point, arguments.simulation);
    progress.clear();
    printer.print(point, result);
  }
  return Status::done;
}

}  // namespace parifold::cli
