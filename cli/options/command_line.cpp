// Every command's flags and help.
#include <algorithm>

#include "core/errors.hpp"
#include "core/option_names.hpp"
#include "modulation.hpp"
#include "options/arguments.hpp"
#include "options/help_layout.hpp"
#include "options/option_types.hpp"

namespace parifold::cli {
namespace {

void add_json(CLI::App& app, bool& json) {
  app.add_flag("--json", json, "Print JSON, one object on each line");
}

CLI::Option* add_code(CLI::App& app, CodeArguments& code) {
  CLI::Option* const name = add_text(app, "CODE", code.name, "",
                                     "A parity-check matrix file, a detector error model, or the "
                                     "name of a built-in code, such as nr-ldpc:bg=1,z=384 "
                                     "(see parifold codes)")
                                ->required();
  add_choice(app, "--orientation", code.options.orientation,
             in_order<Orientation>(kOrientationNames),
             "Whether an alist file lists its columns or its rows first, if that is ambiguous. For "
             "other formats, columns-first transposes the matrix");
  add_text(
      app, "--format", code.options.format, "NAME",
      "The format of the matrix file, if its content is ambiguous: alist, qc, cscmat, dense, "
      "shifts, shifts-mod, shifts-scaled[:from=96], pairs[:from=0|1], rows[:from=0|1], dvb[:n=N]");
  add_number(app, "--z", code.options.z,
             "The circulant size Z, for a matrix file that holds only shifts");
  add_positions(app, "--punctured", code.options.punctured, "The variables that are not sent");
  add_positions(app, "--shortened", code.options.shortened,
                "The variables that are always 0, and so are not sent");
  add_positions(app, "--message-positions", code.options.message_positions,
                "The variables in which the sender's encoder puts the message bits");
  add_text(app, "--randomizer", code.options.randomizer, "255|131071|tc",
           "The CCSDS randomizer that each codeword is sent through (default: none)");
  CLI::Option* const rate = app.add_option_function<std::string>(
                                   "--adapt-rate",
                                   [&code](const std::string& text) {
                                     code.adapted_rate = parse_fraction("--adapt-rate", text);
                                   },
                                   "Puncture or shorten the code to this rate")
                                ->type_name("R");
  add_number(app, "--adapt-seed", code.adaptation.seed,
             "The seed that picks the positions for --adapt-rate (default: 1)")
      ->needs(rate);
  add_number(app, "--adapt-positions", code.adaptation.positions,
             "With --adapt-rate, puncture and shorten N variables in total, so that frames have "
             "the same length at every rate (default: as few as possible)")
      ->needs(rate);
  return name;
}

void add_file_types(CLI::App& app, FileArguments& files) {
  add_text(app, "--input-type", files.input_type, "TYPE",
           "The file type of IN (default: its extension). For soft values: f64, f32, f16, i16, i8. "
           "For bits: bin (packed), u8 (one byte each), and Stim's b8 and 01. For either: npy, "
           "txt, csv, tsv, mat. For "
           "complex symbols: cf32, ci16, ci8, npy");
  add_text(app, "--output-type", files.output_type, "TYPE",
           "The file type of OUT (default: its extension). The types are those of --input-type, "
           "except mat");
}

void add_files(CLI::App& app, FileArguments& files, const std::string& input,
               const std::string& output) {
  add_text(app, "IN", files.input, "", input + ". Use - for standard input")->required();
  add_text(app, "OUT", files.output, "", output + ". Use - for standard output")->required();
  add_file_types(app, files);
}

constexpr const char* kModulationHelp =
    "The constellation: bpsk, pi2-bpsk, qpsk, 8psk, 16qam, 64qam, 256qam, 1024qam, a DVB-S2 MODCOD "
    "such as 16apsk-3/4, or a file of points in the order of their labels";

void add_modulation(CLI::App& app, std::string& modulation) {
  add_text(app, "--modulation", modulation, "NAME|FILE",
           fmt::format("{} (default: the code's own, or bpsk for CCSDS)", kModulationHelp));
}

void add_decoder(CLI::App& app, DecoderOptions& decoder, const std::string& iterations_flag) {
  app.option_defaults()->group("Decoder");
  add_text(app, "--device", decoder.device, "auto|reference|cpu|cuda[:N]|opencl[:N]",
           "The device that decodes (default: auto, which prefers a GPU). cuda:0,cuda:1 or "
           "cuda:all shares the frames among cards of the same model");
  add_number(app, "--threads", decoder.threads,
             "The number of CPU threads. They decode, or copy data for a GPU (default: one for "
             "each core)");
  add_number(app, iterations_flag, decoder.iterations,
             "The iteration limit for each frame. The default is 100 for a matrix file, 300 for "
             "the long codes and 8 for turbo codes. It is 50 for DVB and ccsds-tc and 25 for other "
             "standard codes, or twice that with flooding. It is 4000 for relay");
  add_choice(app, "--algorithm", decoder.algorithm, in_order<Algorithm>(kAlgorithmNames),
             "Turbo codes take max-log-map (the default for LTE) or log-map (for CCSDS). "
             "Low-density parity-check "
             "(LDPC) codes take the others (default: adaptive-min-sum for a standard code, relay "
             "for a detector error model, "
             "otherwise sum-product)");
  add_number(app, "--osd", decoder.osd,
             "Run ordered-statistics decoding of order N (0, 1 or 2) on the LDPC frames that fail "
             "(default: none, or 2 for a detector error model without --algorithm)");
  add_number(app, "--relay-seed", decoder.relay_seed,
             "The seed of relay's memory strengths (default: 0)");
  add_choice(app, "--schedule", decoder.schedule, in_order<Schedule>(kScheduleNames),
             "The order in which an LDPC decoder updates its checks (default: layered, which needs "
             "about half as many iterations as flooding)");
  app.add_flag_callback(
      "--no-early-stop", [&decoder] { decoder.early_stop = false; },
      "Run every iteration, even after a frame has decoded");
  add_number(app, "--scale", decoder.scale,
             "The factor that scales the messages of min-sum, adaptive-min-sum or a turbo decoder "
             "(default: chosen for the code and the algorithm; 1 with --offset). For a standard "
             "LDPC code, --scale or --offset selects min-sum unless you give --algorithm");
  add_number(app, "--offset", decoder.offset,
             "The offset of min-sum, in units of log-likelihood ratio (default: 0, or tuned for a "
             "standard code)");
  add_choice(app, "--precision", decoder.precision, in_order<Precision>(kPrecisionNames),
             "The decoder's arithmetic: f32 forces 32-bit floats, and auto (the default) also "
             "allows 16 bits or fewer");
  add_number(app, "--frames-in-flight", decoder.frames_in_flight,
             "Decode at most N frames at a time (default: chosen for the device)");
  add_text(app, "--kernel", decoder.kernel, "NAME",
           "Force this implementation of decoding (see parifold info CODE --kernels)");
}

std::vector<CLI::Option*> add_channel(CLI::App& app, ChannelArguments& channel) {
  app.option_defaults()->group(
      "Channel (choose one; VALUES is a number, a list A,B,C or a range FIRST:STEP:LAST)");
  const auto add = [&](const char* flag, Noise noise, const char* help) {
    const auto set = [noise, &channel](const std::string& values) {
      channel.noise = noise;
      channel.values = values;
    };
    return app.add_option_function<std::string>(flag, set, help)->type_name("VALUES");
  };
  std::vector<CLI::Option*> options = {
      add("--ebn0", Noise::ebn0, "Gaussian noise: Eb/N0 in dB"),
      add("--esn0", Noise::esn0, "Gaussian noise: Es/N0 in dB"),
      add("--sigma", Noise::sigma, "Gaussian noise: its standard deviation on each axis"),
      add("--crossover", Noise::crossover,
          "Binary symmetric channel: the probability of a flipped bit"),
      add("--erasure", Noise::erasure, "Binary erasure channel: the probability of an erased bit"),
      add("--snr", Noise::snr,
          "Reverse reconciliation of Gaussian samples: their signal-to-noise ratio, not in dB")};
  exclude_each_other(options);
  options.push_back(
      add_number(app, "--dimensions", channel.dimensions,
                 "With --snr, the dimensions of a rotation: 1, 2, 4 or 8 (default: 8)")
          ->needs(options.back()));
  app.option_defaults()->group("With Gaussian noise");
  options.push_back(
      app.add_option_function<std::string>(
             "--modulation",
             [&channel](const std::string& text) {
               channel.kind.constellation = load_modulation(text);
             },
             fmt::format(
                 "{} (default: that of a code which is named by its MCS or MODCOD, otherwise bpsk)",
                 kModulationHelp))
          ->type_name("NAME|FILE"));
  options.push_back(
      add_choice(app, "--fading", channel.kind.fading,
                 {{"none", Fading::none}, {"rayleigh", Fading::rayleigh}},
                 "Give each symbol a random gain, which the receiver knows (default: none)")
          ->excludes("--snr"));
  options.push_back(add_choice(app, "--demapper", channel.kind.demapper,
                               in_order<Demapper>(kDemapperNames),
                               "How symbols become log-likelihood ratios (default: exact)"));
  return options;
}

void add_seed_and_count(CLI::App& app, std::uint64_t& seed, Selection& count) {
  add_number(app, "--seed", seed, "The seed of the random frames and the noise (default: 1)");
  add_choice(app, "--count", count,
             {{"message", Selection::message},
              {"codeword", Selection::codeword},
              {"sent", Selection::sent}},
             "The bits in which errors are counted (default: codeword for a matrix file or a long "
             "code, otherwise message)");
}

void describe(CLI::App& app, DevicesArguments& arguments) { add_json(app, arguments.json); }

void describe(CLI::App& app, CodesArguments& arguments) { add_json(app, arguments.json); }

void describe(CLI::App& app, InfoArguments& arguments) {
  add_code(app, arguments.code);
  add_json(app, arguments.json);
  CLI::Option* const kernels =
      app.add_flag("--kernels", arguments.kernels,
                   "List each device's kernels instead, and whether each can decode this code");
  app.add_flag("--cycles", arguments.cycles, "Also find the girth, and count the shortest cycles")
      ->excludes(kernels);
  app.add_flag("--thresholds", arguments.thresholds,
               "Also find the thresholds of the code's protograph or degree distribution. CODE may "
               "be an .ensemble file instead")
      ->excludes(kernels);
  add_decoder(app, arguments.decoder, "--iterations");
}

void describe(CLI::App& app, ConvertArguments& arguments) {
  add_code(app, arguments.code);
  add_text(app, "OUT", arguments.output, "",
           "An .alist, .qc, .mtx or .npz file. Use - for standard output")
      ->required();
}

void describe(CLI::App& app, MakeCodeArguments& arguments) {
  add_text(app, "ENSEMBLE", arguments.ensemble, "",
           "A text file of degree distributions, with lines such as 'lambda: 2: 0.3, 3: 0.7' and "
           "'rho: 6: 1', or 'variables: 0.8 x1^3 + 0.2 p x1^2 x2' and 'checks: ...'")
      ->required();
  add_text(app, "OUT", arguments.output, "",
           "A .qc, .alist, .mtx or .npz file. Use - for standard output")
      ->required();
  add_number(app, "--n", arguments.n,
             "The approximate number of variables, including punctured ones")
      ->required();
  add_number(app, "--z", arguments.z,
             "The circulant size, or 1 for a matrix that is not quasi-cyclic (default: about n / "
             "1500, or 1 if n is below 2400)");
  add_number(app, "--seed", arguments.seed, "The seed of the random construction (default: 1)");
  add_json(app, arguments.json);
}

void describe(CLI::App& app, EncodeArguments& arguments) {
  arguments.syndrome = app.get_name() == "syndrome";
  add_code(app, arguments.code);
  add_files(app, arguments.files, arguments.syndrome ? "Words of n bits" : "Messages of k bits",
            arguments.syndrome ? "Syndromes of m bits"
                               : "The bits to send, or their symbols if the type is complex");
  if (arguments.syndrome) {
    app.add_flag(
        "--from-sent", arguments.from_sent,
        "IN has only the sent bits, such as a key. Punctured variables get secret random values");
    return;
  }
  app.add_flag("--pad", arguments.files.pad,
               "Take any stream of bytes as IN, and pad it to whole frames. decode --pad removes "
               "the padding")
      ->excludes("--input-type");
  StreamOptions& stream = arguments.stream;
  add_choice(app, "--input", stream.transport_stream, {{"message", false}, {"ts", true}},
             "What IN holds. ts is an MPEG transport stream for a DVB mode (default: ts for a .ts "
             "file, otherwise message)")
      ->excludes("--pad");
  app.add_flag("--high-efficiency", stream.high_efficiency,
               "Send the transport stream in DVB-T2's high-efficiency mode");
  app.add_flag("--sync", stream.sync,
               "Put the CCSDS marker before each frame, or make DVB-S2's PLFRAMEs");
  app.add_flag(
      "--symbols", stream.symbols,
      "Write complex symbols of mean energy 1. A complex type or --modulation implies this");
  add_modulation(app, arguments.modulation);
}

void describe(CLI::App& app, DecodeArguments& arguments) {
  add_code(app, arguments.code);
  add_files(app, arguments.files,
            "The received frames, with one value for each sent bit. By default, the values are "
            "log-likelihood ratios (LLRs). A complex type holds symbols instead. For a detector "
            "error model, the detection events of each shot",
            "The decoded frames (see --output)");
  add_choice(
      app, "--output", arguments.output,
      {{"message", OutputKind::message},
       {"codeword", OutputKind::codeword},
       {"sent", OutputKind::sent},
       {"soft", OutputKind::soft},
       {"extrinsic", OutputKind::extrinsic},
       {"ts", OutputKind::ts},
       {"observables", OutputKind::observables}},
      "What to write for each frame (default: message, or codeword with --syndrome or for a "
      "matrix of more than 65,536 variables). ts is the MPEG transport stream in a DVB mode's "
      "frames, and is the default for a .ts file. observables is the default for a detector error "
      "model");
  add_number(
      app, "--stream-id", arguments.stream_id,
      "The transport stream to take, if the signal carries several (default: the first to arrive)");
  CLI::Option* const sync =
      app.add_flag("--sync", arguments.sync,
                   "Search IN for the frames, by their CCSDS markers or DVB-S2 headers");
  add_number(app, "--output-scale", arguments.output_scale, "Multiply soft output by X");
  CLI::Option* const syndrome =
      add_text(app, "--syndrome", arguments.syndrome, "FILE",
               "Decode each frame to a word that has its syndrome in FILE. If IN has a single "
               "frame, it is the prior for every syndrome");
  add_text(app, "--syndrome-type", arguments.syndrome_type, "TYPE",
           "The file type of --syndrome (default: its extension)")
      ->needs(syndrome);
  add_text(app, "--report", arguments.report, "FILE",
           "Write each frame's outcome to FILE, as a line of JSON");
  CLI::Option* const harq =
      add_text(app, "--harq", arguments.harq, "FILE.npz",
               "The buffer for hybrid automatic repeat request (HARQ). Add IN to the earlier "
               "transmissions in this file, if it exists, and save the sum there");
  app.add_flag("--pad", arguments.files.pad,
               "Remove the padding of encode --pad, so that OUT gets the original bytes")
      ->excludes("--output", "--output-type", "--syndrome");
  app.add_flag("--new-data", arguments.new_data,
               "Discard the earlier transmissions in the HARQ buffers");
  add_text(
      app, "--jobs", arguments.jobs, "FILE.jsonl",
      "Decode several LTE, NR or DVB codes in one call, instead of CODE, IN and OUT. Each line is "
      "a JSON object with the keys code, input, output and optionally harq, new_data and "
      "noise_file")
      ->excludes(harq, syndrome);
  sync->excludes("--jobs", "--harq");
  for (const char* const name : {"CODE", "IN", "OUT"})
    app.get_option(name)->required(false)->excludes("--jobs");
  for (const char* const name :
       {"--orientation", "--z", "--format", "--punctured", "--shortened", "--message-positions"})
    app.get_option(name)->excludes("--jobs");
  app.get_option("--adapt-rate")->excludes("--jobs", "--harq");
  add_json(app, arguments.json);

  app.option_defaults()->group("Input (LLRs, positive for 0, unless one of these says otherwise)");
  CLI::Option* const sign =
      app.add_flag("--positive-is-one", arguments.positive_is_one, "A positive value means bit 1");
  CLI::Option* const scale =
      add_text(app, "--llr-scale", arguments.llr_scale, "X|auto",
               "Multiply the input by X to get true LLRs. auto fits the scale to each frame, and "
               "is the default for integers and for a standard code's default decoder");
  const std::vector kinds = {app.add_flag("--probabilities", arguments.probabilities,
                                          "IN has each bit's probability of being 1")
                                 ->excludes(sign, scale),
                             add_number(app, "--sigma", arguments.sigma,
                                        "IN has BPSK samples, with noise of standard deviation X"),
                             add_number(app, "--crossover", arguments.crossover,
                                        "IN has hard bits, each wrong with probability X")
                                 ->excludes(sign, scale),
                             add_text(app, "--sigmas", arguments.sigmas, "FILE",
                                      "Like --sigma, but FILE has a value for each frame")
                                 ->excludes("--jobs"),
                             add_text(app, "--crossovers", arguments.crossovers, "FILE",
                                      "Like --crossover, but FILE has a value for each frame")
                                 ->excludes(sign, scale)
                                 ->excludes("--jobs")};
  exclude_each_other(kinds);
  app.add_flag("--input-all", arguments.decoder.input_all,
               "IN has a value for each of the n variables, including those that are not sent")
      ->excludes("--jobs", "--harq");
  app.option_defaults()->group("Input of complex symbols");
  add_modulation(app, arguments.modulation);
  add_number(app, "--noise", arguments.noise,
             "The variance of the complex noise, N0 (default: estimated for each frame)");
  add_text(app, "--noise-file", arguments.noise_file, "FILE",
           "Like --noise, but FILE has a value for each frame, or for each symbol")
      ->excludes("--noise", "--jobs");
  add_decoder(app, arguments.decoder, "--iterations");
}

void add_peer(CLI::App& app, SimulateArguments& arguments,
              const std::vector<CLI::Option*>& own_form) {
  PeerArguments& peer = arguments.peer;
  app.option_defaults()->group(
      "Flags of kunzjacq/ldpc_decoder (each needs -f; the default schedule is then flooding)");
  CLI::Option* const file = add_text(app, "-f", peer.file, "FILE",
                                     "The matrix file. It replaces CODE, the channel's flags, "
                                     "--frames, --errors and --frames-in-flight");
  for (CLI::Option* const option : own_form) file->excludes(option);
  for (CLI::Option* const option :
       {add_number(app, "-c", peer.channel,
                   "The channel: 0 for binary symmetric, 1 for Gaussian noise"),
        add_number(app, "-n", peer.noise,
                   "The crossover probability, or the noise's standard deviation"),
        add_number(app, "-p", peer.log2_in_flight,
                   "Decode at most 2^N frames at a time (default: 5)"),
        add_number(app, "-m", peer.multiple, "Each run has N times 2^p frames (default: 4)"),
        add_number(app, "-r", peer.runs, "The number of runs (default: 1)"),
        add_number(app, "-l", peer.verbosity, "Verbosity, 1 to 3 (default: 1)"),
        add_number(app, "-b", peer.tolerated_ber,
                   "Like -e, but as a fraction X of the n variables, rounded down")
            ->excludes("-e")}) {
    option->needs(file);
  }
}

void describe(CLI::App& app, SimulateArguments& arguments) {
  SimulationOptions& simulation = arguments.simulation;
  std::vector own_form = {add_code(app, arguments.code)->required(false),
                          add_number(app, "--frames", simulation.frames,
                                     "Stop each noise level after N frames (default: 10^6). "
                                     "Without --errors, run exactly N frames"),
                          add_number(app, "--errors", simulation.errors,
                                     "Stop each noise level after N frame errors (default: 100)")};
  add_seed_and_count(app, simulation.seed, simulation.count);
  add_number(app, "-s,--first-frame", simulation.first_frame,
             "The number of the first frame (default: 0)");
  add_number(app, "-e,--tolerance", simulation.tolerated_errors,
             "Also count the frames with more than N wrong bits (default: 0)");
  add_number(app, "--target-fer", arguments.target_fer,
             "End the sweep after the first noise level whose frame error rate is at most X");
  app.add_option_function<std::string>(
         "--time-limit",
         [&arguments](const std::string& text) {
           arguments.time_limit = parse_seconds("--time-limit", text);
         },
         "End the sweep after this time, in seconds or with a unit, as in 90m or 2h")
      ->type_name("TIME");
  add_text(app, "--results", simulation.results_file, "FILE.csv",
           "Save the counts in this file, and resume from any that it already has");
  add_text(app, "--save-failures", simulation.failures_folder, "FOLDER",
           "Save the input of the first 1000 failed frames at each noise level, in files that "
           "parifold decode can read");
  app.add_flag("--sort-failures", arguments.sorts_failures,
               "Sort the failed frames into wrong codewords, trapping sets and others");
  add_json(app, arguments.json);
  for (CLI::Option* const option : add_channel(app, arguments.channel)) own_form.push_back(option);
  add_decoder(app, arguments.decoder, "-i,--iterations");
  own_form.push_back(app.get_option("--frames-in-flight"));
  app.get_option("--schedule")->each([&](const std::string&) { arguments.schedule_given = true; });
  add_peer(app, arguments, own_form);
}

void describe(CLI::App& app, BenchArguments& arguments) {
  BenchmarkOptions& benchmark = arguments.benchmark;
  add_code(app, arguments.code);
  add_number(app, "--frames", benchmark.frames,
             "The number of frames in each timed run (default: enough to overflow the caches, if "
             "time allows)");
  add_number(app, "--counted-frames", benchmark.counted_frames,
             "Measure the error rate on N frames, by decoding more after the timed runs");
  add_number(app, "--batch", benchmark.batch,
             "The number of frames in each call to the decoder (default: the whole run)");
  add_number(app, "--runs", benchmark.runs,
             "Report the median of N runs, after a warm-up (default: 5)");
  add_choice<TestInput>(
      app, "--input-type", benchmark.input,
      {{"f32", {SoftType::f32}},
       {"f16", {SoftType::f16}},
       {"i16", {SoftType::i16}},
       {"i8", {SoftType::i8}},
       {"cf32", {SoftType::f32, true}},
       {"ci16", {SoftType::i16, true}}},
      "The number type of the decoder's input. The last two are symbols (default: f32)");
  add_choice(
      app, "--variances", arguments.variances,
      {{"estimated", Variances::estimated},
       {"call", Variances::call},
       {"symbol", Variances::symbol}},
      "For symbols: whether the decoder estimates the noise, or is told it for the call or for "
      "each symbol (default: estimated)");
  add_seed_and_count(app, benchmark.seed, benchmark.count);
  add_json(app, arguments.json);
  add_channel(app, arguments.channel);
  add_decoder(app, arguments.decoder, "--iterations");
}

void describe(CLI::App& app, ReconcileArguments& arguments) {
  add_choice(app, "ROLE", arguments.is_sender, {{"send", true}, {"receive", false}},
             "The sender's data defines the key, and the receiver decodes")
      ->required();
  FileArguments& files = arguments.files;
  add_text(app, "IN", files.input, "", "This party's raw bits or Gaussian samples")->required();
  add_text(app, "OUT", files.output, "",
           "The file for the key, which only you will be able to read")
      ->required();
  ReconcileOptions& options = arguments.options;
  add_number(app, "--qber", options.qber,
             "IN has bits, of which roughly the share X differ from the other party's");
  add_number(app, "--snr", options.snr,
             "IN has Gaussian samples, whose signal-to-noise ratio is X, not in dB");
  add_number(app, "--dimensions", options.dimensions,
             "For a sender of samples, the dimensions of a rotation: 1, 2, 4 or 8 (default: 8)")
      ->needs("--snr");
  app.add_flag("--one-way", options.one_way,
               "Use a single message and its answer. That leaks more, and drops any frame that "
               "fails");
  add_text(app, "--report", arguments.report, "FILE", "Write the counts to FILE, as JSON");
  add_file_types(app, files);
  add_text(app, "--device", options.device, "auto|cpu|cuda[:N]|opencl[:N]",
           "This party's device (default: auto, which prefers a GPU)");
  add_number(app, "--threads", options.threads,
             "The number of CPU threads (default: one for each core)");
}

template <class CommandArguments>
void add_command(CLI::App& app, Arguments& result, const std::string& name,
                 const std::string& summary, const std::string& examples) {
  const auto arguments = std::make_shared<CommandArguments>();
  CLI::App& command = *app.add_subcommand(name, summary);
  command.formatter(std::make_shared<HelpWithEnding>("Example:\n" + examples));
  command.callback([arguments, &result] { result = *arguments; });
  describe(command, *arguments);
}

}  // namespace

Arguments parse_command_line(int argc, const char* const* argv) {
  Arguments result;
  CLI::App app("Parifold decodes low-density parity-check (LDPC) codes and turbo codes.",
               "parifold");
  app.set_version_flag("--version", "parifold " PARIFOLD_VERSION);
  // A path may start with a slash, on Windows too.
  app.allow_windows_style_options(false);
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<HelpWithEnding>(
      "For a command's options, run parifold COMMAND --help.\n\n"
      "Exit status:\n"
      "  0  Success\n"
      "  1  Some frames failed: decode wrote them too, and reconcile left them out\n"
      "  2  Bad usage or input\n"
      "  3  A device failed\n\n"
      "Example:\n  parifold simulate examples/wifi_648.alist --ebn0 1:0.5:2.5"));
  add_command<DevicesArguments>(app, result, "devices", "List the devices that can decode",
                                "  parifold devices");
  add_command<CodesArguments>(app, result, "codes",
                              "List the built-in codes, and the parameters of their names",
                              "  parifold codes");
  add_command<InfoArguments>(app, result, "info",
                             "Show a code's sizes, structure and message positions",
                             "  parifold info examples/wifi_648.alist");
  add_command<EncodeArguments>(app, result, "encode", "Encode messages into the bits to send",
                               "  parifold encode examples/wifi_648.alist messages.bin sent.bin");
  add_command<EncodeArguments>(
      app, result, "syndrome", "Compute the syndromes of words",
      "  parifold syndrome examples/wifi_648.alist words.bin syndromes.bin");
  add_command<DecodeArguments>(
      app, result, "decode", "Decode a file or pipe of frames",
      "  parifold decode examples/wifi_648.alist llrs.f32 messages.bin --report report.jsonl\n"
      "  parifold decode dvb-s2:modcod=auto symbols.cf32 video.ts\n"
      "  parifold decode examples/wifi_648.alist noisy.bin words.bin --crossover 0.05 --syndrome "
      "syndromes.bin");
  add_command<ReconcileArguments>(
      app, result, "reconcile",
      "Reconcile a key with another party, which is at the end of standard input and output",
      "  socat EXEC:'parifold reconcile send alice.bin key.bin --qber 0.03' \\\n"
      "    EXEC:'ssh bob parifold reconcile receive bob.bin key.bin --qber 0.03'");
  add_command<SimulateArguments>(
      app, result, "simulate", "Measure error rates over a channel",
      "  parifold simulate examples/wifi_648.alist --ebn0 1:0.5:2.5\n"
      "  mpirun -n 8 parifold simulate lte-turbo:k=6144 --ebn0 0:0.1:1 --results turbo.csv\n"
      "  parifold simulate -f examples/wifi_648.alist -c 1 -n 0.8 -p 8 -m 2 -e 15 -i 120");
  add_command<BenchArguments>(app, result, "bench",
                              "Measure decoding speed, together with the error rate",
                              "  parifold bench examples/wifi_648.alist --ebn0 2");
  add_command<ConvertArguments>(app, result, "convert", "Write a matrix in another format",
                                "  parifold convert examples/wifi_648.alist standard.alist");
  add_command<MakeCodeArguments>(
      app, result, "make-code", "Build a matrix from a degree distribution",
      "  parifold make-code examples/rate_half.ensemble code.qc --n 100000");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return NothingToDo();
  } catch (const CLI::ParseError& error) {
    refuse("{} (see --help)", error.what());
  }
  if (app.get_subcommands().empty())
    refuse("name a command, such as decode or simulate (see --help)");
  return result;
}

}  // namespace parifold::cli
