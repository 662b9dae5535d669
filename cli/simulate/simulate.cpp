#include <cmath>
#include <thread>

#include "commands.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "open_decoder.hpp"
#include "options/value_list.hpp"
#include "runtime/devices.hpp"
#include "simulate/point_printer.hpp"
#include "simulation/mpi/ranks.hpp"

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
  arguments.channel = {
      *peer.channel == 0 ? Noise::crossover : Noise::sigma, fmt::format("{}", *peer.noise), {}};
  arguments.decoder.frames_in_flight = std::size_t{1} << peer.log2_in_flight;
  arguments.simulation.frames = static_cast<std::uint64_t>(frames);
  if (!arguments.schedule_given) arguments.decoder.schedule = Schedule::flooding;
}

// Checks the arguments, and fills in those that follow from others.
Code load_code(SimulateArguments& arguments) {
  if (!arguments.peer.file.empty()) translate_peer_form(arguments);
  if (arguments.code.name.empty()) refuse("CODE is required (see --help)");
  if (arguments.target_fer) in_range("--target-fer", *arguments.target_fer, 0.0, 1.0);
  if (arguments.time_limit)
    in_range("--time-limit, in seconds,", *arguments.time_limit, 0.001, 1e9);
  Code code = arguments.code.load();
  if (const auto rate = arguments.peer.tolerated_ber) {
    // 0.29 * 100 is a hair below 29 in binary.
    arguments.simulation.tolerated_errors =
        static_cast<std::uint64_t>(*rate * static_cast<double>(code.n()) * (1 + 1e-14));
  }
  return code;
}

// The ranks of a host share its GPUs and its cores.
Decoder open_own_decoder(const Code& code, DecoderOptions options, const Mpi* mpi) {
  if (mpi == nullptr) return open_decoder(code, options);
  if (options.threads == 0)
    options.threads = static_cast<int>(std::clamp<std::size_t>(
        std::thread::hardware_concurrency() / mpi->local_size(), 1, usable_cores()));
  DecoderOptions on_own_gpu = options;
  on_own_gpu.device = device_for_process(options.device, mpi->local_rank());
  if (options.device != "auto" || on_own_gpu.device == "auto")
    return open_decoder(code, on_own_gpu);

  // The rank's own GPU is asked for by name, so what was passed over is noted here.
  PassedOver passed_over;
  passed_over.add_if_faulty(cuda_backend());
  Decoder decoder = [&] {
    try {
      return Decoder(code, on_own_gpu);
    } catch (const Error& error) {
      passed_over.add(on_own_gpu.device, error.what());
      return Decoder(code, options);
    }
  }();
  std::string warning = decoder.device_warning();
  if (warning.empty()) warning = passed_over.warning(decoder.device());
  if (!warning.empty()) note(warning);
  return decoder;
}

std::string text_of(const ChannelArguments& channel) {
  return fmt::format(
      "{} {}, {}, {}, {}, {}", name_of(channel.noise.value_or(Noise::ebn0)), channel.values,
      channel.kind.constellation ? channel.kind.constellation->name() : "auto",
      name_of(channel.kind.fading), name_of(channel.kind.demapper), channel.dimensions.value_or(0));
}

bool ends_the_sweep(const SimulationResult& result, std::optional<double> target_fer) {
  if (result.completed < 1) {
    note("the time limit has ended the sweep");
    return true;
  }
  if (!target_fer || result.fer > *target_fer) return false;
  if (result.frame_errors == 0 && result.fer_interval().high > *target_fer)
    note(
        "the last noise level had no errors, but too few frames to show that it meets "
        "--target-fer; give more --frames");
  return true;
}

void sweep(SimulateArguments& arguments, Mpi* mpi) {
  const Stopwatch stopwatch;
  std::optional<OtherRanks> other_ranks;
  if (mpi != nullptr) other_ranks.emplace(*mpi);
  const Code code = load_code(arguments);
  const std::vector<Channel> points = channel_points(arguments.channel, code);
  Decoder decoder = open_own_decoder(code, arguments.decoder, mpi);
  PointPrinter printer(arguments, decoder, mpi != nullptr ? mpi->size() : 1, points);

  SimulationOptions options = arguments.simulation;
  options.progress = std::bind_front(&PointPrinter::show_progress, &printer);
  options.should_stop = [&] {
    return was_interrupted() || stopwatch.seconds() >= arguments.time_limit.value_or(INFINITY);
  };
  Simulator simulator(decoder, options);
  if (arguments.sorts_failures && !simulator.sorts_failures())
    refuse("--sort-failures needs a code that is a plain matrix, and --count codeword");
  if (other_ranks) other_ranks->help(simulator, options, text_of(arguments.channel));
  if (simulator.has_unlike_machines())
    note("the MPI ranks have different devices, so the counts may vary a little between runs");

  catch_interruptions(Reaction::note);
  for (const Channel& point : points) {
    printer.begin(point);
    const SimulationResult result = simulator.run(point, [&](const std::string& remark) {
      note(fmt::format("{} {}: {}", name_of(point.noise), point.value, remark));
    });
    printer.print(result, simulator.shares());
    // The counts are saved, and the other ranks may be gone.
    if (was_interrupted()) end_as_interrupted();
    if (ends_the_sweep(result, arguments.target_fer)) return;
  }
}

}  // namespace

Status run(SimulateArguments arguments) {
  const std::unique_ptr<Mpi> mpi = Mpi::join();
  if (mpi == nullptr || mpi->rank() == 0) {
    if (Mpi::is_missed_by_slurm())
      note(
          "Slurm started its tasks without MPI, so each runs the whole simulation; to share the "
          "frames, use srun --mpi=pmix");
    sweep(arguments, mpi.get());
    if (mpi != nullptr && mpi->is_abandoned())
      fail_device(
          "the results are complete, but an MPI rank has stalled, so the job is being aborted");
    return Status::done;
  }
  work_for_rank_zero(*mpi, [&] {
    const Code code = load_code(arguments);
    return RankSetup{open_own_decoder(code, arguments.decoder, mpi.get()), arguments.simulation,
                     text_of(arguments.channel), arguments.channel.kind};
  });
  return Status::done;
}

}  // namespace parifold::cli
