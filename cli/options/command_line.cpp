// Every command's flags and help.
#include "core/errors.hpp"
#include "core/option_names.hpp"
#include "options/arguments.hpp"
#include "options/option_types.hpp"

namespace parifold::cli {
namespace {

void add_json(CLI::App& app, bool& json) {
  app.add_flag("--json", json, "Print one JSON object a line");
}

CLI::Option* add_code(CLI::App& app, CodeArguments& code) {
  CLI::Option* const name = add_text(app, "CODE", code.name, "",
                                     "A matrix file of any usual format, or a name such as "
                                     "nr-ldpc:bg=1,z=384 (see parifold codes). "
                                     "DVB-S2X and T2 take de-interleaved bits")
                                ->required();
  add_choice(app, "--orientation", code.options.orientation,
             in_order<Orientation>(kOrientationNames),
             "Which half of an alist comes first, where it could be either. For other formats, "
             "columns-first means the transpose");
  add_text(
      app, "--format", code.options.format, "NAME",
      "What a file of numbers is, where it could be two things: alist, qc, cscmat, dense, "
      "shifts, shifts-mod, shifts-scaled[:from=96], pairs[:from=0|1], rows[:from=0|1], dvb[:n=N]");
  add_number(app, "--z", code.options.z, "The size of the blocks, for a bare matrix of shifts");
  add_positions(app, "--punctured", code.options.punctured, "Variables that are not sent");
  add_positions(app, "--shortened", code.options.shortened, "Variables that are 0, and not sent");
  add_positions(app, "--message-positions", code.options.message_positions,
                "Where the sender's encoder puts each message bit");
  CLI::Option* const rate = app.add_option_function<std::string>(
                                   "--adapt-rate",
                                   [&code](const std::string& text) {
                                     code.adapted_rate = parse_fraction("--adapt-rate", text);
                                   },
                                   "Puncture or shorten the code to this rate")
                                ->type_name("R");
  add_number(app, "--adapt-seed", code.adaptation.seed, "Of the positions for that (1)")
      ->needs(rate);
  add_number(app, "--adapt-positions", code.adaptation.positions,
             "Puncture and shorten N in all, for one length at many rates (the fewest)")
      ->needs(rate);
  return name;
}

void add_files(CLI::App& app, FileArguments& files, const std::string& input,
               const std::string& output) {
  add_text(app, "IN", files.input, "", input + "; - is standard input")->required();
  add_text(app, "OUT", files.output, "", output + "; - is standard output")->required();
  add_text(
      app, "--input-type", files.input_type, "TYPE",
      "In place of the extension. Soft values: f64, f32, f16, i16, i8. Bits: bin (packed), u8 (a "
      "byte each). Either: npy, txt, csv, tsv, and for input mat");
  add_text(app, "--output-type", files.output_type, "TYPE", "The same for OUT");
}

void add_decoder(CLI::App& app, DecoderOptions& decoder, const std::string& iterations_flag) {
  app.option_defaults()->group("Decoder");
  add_text(app, "--device", decoder.device, "auto|reference|cpu|cuda[:N]|opencl[:N]",
           "Where to decode (auto); cuda:0,cuda:1 or cuda:all shares the frames among like cards");
  add_number(app, "--threads", decoder.threads,
             "Threads that decode on a CPU, or stage a GPU's arrays (one for each core)");
  add_number(
      app, iterations_flag, decoder.iterations,
      "The most iterations for a frame (100; long: 300; DVB and ccsds-tc: 50 and other standard "
      "LDPC codes 25, twice that with flooding; turbo 8)");
  add_choice(app, "--algorithm", decoder.algorithm, in_order<Algorithm>(kAlgorithmNames),
             "The two MAP rules are for turbo (max-log-map), and the others for LDPC codes "
             "(sum-product; adaptive-min-sum for a standard's)");
  add_choice(app, "--schedule", decoder.schedule, in_order<Schedule>(kScheduleNames),
             "The order of updates (layered, which needs about half the iterations)");
  app.add_flag_callback(
      "--no-early-stop", [&decoder] { decoder.early_stop = false; }, "Run every iteration");
  add_number(app, "--scale", decoder.scale,
             "The factor of min-sum (0.75; 1 if --offset is given) or adaptive-min-sum (1), each "
             "tuned for a standard's code, or turbo's. Without --algorithm, this or --offset gives "
             "a standard's code min-sum");
  add_number(app, "--offset", decoder.offset, "Min-sum's offset, as an LLR (0, or tuned)");
  add_choice(app, "--precision", decoder.precision, in_order<Precision>(kPrecisionNames),
             "auto lets a kernel keep its state in 16 bits or fewer");
  add_number(app, "--frames-in-flight", decoder.frames_in_flight,
             "The most frames decoded at a time (what suits the device)");
  add_text(app, "--kernel", decoder.kernel, "NAME", "Force one of the device's kernels");
}

std::vector<CLI::Option*> add_channel(CLI::App& app, ChannelArguments& channel) {
  app.option_defaults()->group("Channel (a value, a list A,B,C or FIRST:STEP:LAST)");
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
      add("--sigma", Noise::sigma, "Gaussian noise: its deviation on each axis"),
      add("--crossover", Noise::crossover, "The binary symmetric channel"),
      add("--erasure", Noise::erasure, "The binary erasure channel")};
  exclude_each_other(options);
  app.option_defaults()->group("With Gaussian noise");
  options.push_back(add_choice(app, "--modulation", channel.kind.modulation,
                               in_order<Modulation>(kModulationNames), "Gray-mapped (bpsk)"));
  options.push_back(add_choice(app, "--fading", channel.kind.fading, in_order<Fading>(kFadingNames),
                               "A gain for each symbol, which the receiver knows (none)"));
  options.push_back(add_choice(app, "--demapper", channel.kind.demapper,
                               in_order<Demapper>(kDemapperNames), "For QAM (exact)"));
  return options;
}

void add_seed_and_count(CLI::App& app, std::uint64_t& seed, Selection& count) {
  add_number(app, "--seed", seed, "Of the words and the noise (1)");
  add_choice(app, "--count", count,
             {{"message", Selection::message},
              {"codeword", Selection::codeword},
              {"sent", Selection::sent}},
             "The bits whose errors count (codeword for a matrix file or long:, else message)");
}

void describe(CLI::App& app, DevicesArguments& arguments) { add_json(app, arguments.json); }

void describe(CLI::App& app, CodesArguments& arguments) { add_json(app, arguments.json); }

void describe(CLI::App& app, InfoArguments& arguments) {
  add_code(app, arguments.code);
  add_json(app, arguments.json);
  app.add_flag("--kernels", arguments.kernels,
               "List each device's kernels instead, and say why any cannot decode the code");
  add_decoder(app, arguments.decoder, "--iterations");
}

void describe(CLI::App& app, ConvertArguments& arguments) {
  add_code(app, arguments.code);
  add_text(app, "OUT", arguments.output, "",
           "An .alist, .qc, .mtx or .npz file; - is standard output")
      ->required();
}

void describe(CLI::App& app, MakeCodeArguments& arguments) {
  add_text(app, "ENSEMBLE", arguments.ensemble, "",
           "A text file with lines such as 'lambda: 2: 0.3, 3: 0.7' and 'rho: 6: 1', or "
           "'variables: 0.8 x1^3 + 0.2 p x1^2 x2' and 'checks: ...'")
      ->required();
  add_text(app, "OUT", arguments.output, "",
           "A .qc, .alist, .mtx or .npz file; - is standard output")
      ->required();
  add_number(app, "--n", arguments.n, "About how many variables, the punctured ones included")
      ->required();
  add_number(app, "--z", arguments.z,
             "The size of the circulants; 1 for none (about n / 1500; 1 below 2400)");
  add_number(app, "--seed", arguments.seed, "Picks one of many alike matrices (1)");
  add_json(app, arguments.json);
}

void describe(CLI::App& app, EncodeArguments& arguments) {
  arguments.syndrome = app.get_name() == "syndrome";
  add_code(app, arguments.code);
  add_files(app, arguments.files, arguments.syndrome ? "Words of n bits" : "Messages of k bits",
            arguments.syndrome ? "Syndromes of m bits" : "The bits to send");
  if (arguments.syndrome) {
    app.add_flag(
        "--from-sent", arguments.from_sent,
        "IN has only the sent bits, such as a key; punctured ones get secret random values");
    return;
  }
  app.add_flag("--pad", arguments.files.pad,
               "IN is any stream of bytes, which decode --pad gives back")
      ->excludes("--input-type");
}

void describe(CLI::App& app, DecodeArguments& arguments) {
  add_code(app, arguments.code);
  add_files(app, arguments.files, "A value for each bit sent", "What --output names");
  add_choice(app, "--output", arguments.output,
             {{"message", OutputKind::message},
              {"codeword", OutputKind::codeword},
              {"sent", OutputKind::sent},
              {"soft", OutputKind::soft},
              {"extrinsic", OutputKind::extrinsic}},
             "What to write (message; codeword with --syndrome, or past 65,536 variables)");
  add_number(app, "--output-scale", arguments.output_scale, "Multiply soft output by X");
  CLI::Option* const syndrome =
      add_text(app, "--syndrome", arguments.syndrome, "FILE",
               "Decode toward these syndromes; one frame of input may serve them all");
  add_text(app, "--syndrome-type", arguments.syndrome_type, "TYPE", "In place of its extension")
      ->needs(syndrome);
  add_text(app, "--report", arguments.report, "FILE", "Write a JSON line for each frame");
  CLI::Option* const harq =
      add_text(app, "--harq", arguments.harq, "FILE.npz",
               "Combine with the transmissions in this file, if it exists, and save the sum");
  app.add_flag("--pad", arguments.files.pad, "OUT gets the very bytes that encode --pad was given")
      ->excludes("--output", "--output-type", "--syndrome");
  app.add_flag("--new-data", arguments.new_data, "Start the HARQ buffers afresh");
  add_text(
      app, "--jobs", arguments.jobs, "FILE.jsonl",
      "In place of CODE, IN and OUT: lines of code, input, output and perhaps harq, for one call")
      ->excludes(harq, syndrome);
  for (const char* const name : {"CODE", "IN", "OUT"})
    app.get_option(name)->required(false)->excludes("--jobs");
  for (const char* const name :
       {"--orientation", "--z", "--format", "--punctured", "--shortened", "--message-positions"})
    app.get_option(name)->excludes("--jobs");
  app.get_option("--adapt-rate")->excludes("--jobs", "--harq");
  add_json(app, arguments.json);

  app.option_defaults()->group("Input (LLRs, positive for 0, unless one of these says otherwise)");
  CLI::Option* const sign = app.add_flag("--positive-is-one", arguments.positive_is_one,
                                         "The sign is the other way round");
  CLI::Option* const scale = add_text(app, "--llr-scale", arguments.llr_scale, "X|auto",
                                      "Multiply the input by X, or fit its scale (the default for "
                                      "integers, and for a standard's default decoder)");
  const std::vector kinds = {
      app.add_flag("--probabilities", arguments.probabilities, "Probabilities of a 1")
          ->excludes(sign, scale),
      add_number(app, "--sigma", arguments.sigma, "BPSK samples, with noise of this deviation"),
      add_number(app, "--crossover", arguments.crossover,
                 "Hard bits, each wrong with this probability")
          ->excludes(sign, scale),
      add_text(app, "--sigmas", arguments.sigmas, "FILE", "As --sigma, with one for each frame")
          ->excludes("--jobs"),
      add_text(app, "--crossovers", arguments.crossovers, "FILE",
               "As --crossover, with one for each frame")
          ->excludes(sign, scale)
          ->excludes("--jobs")};
  exclude_each_other(kinds);
  app.add_flag("--input-all", arguments.decoder.input_all,
               "IN has a value for each of the n variables, also those that are not sent")
      ->excludes("--jobs", "--harq");
  add_decoder(app, arguments.decoder, "--iterations");
}

void add_peer(CLI::App& app, SimulateArguments& arguments,
              const std::vector<CLI::Option*>& own_form) {
  PeerArguments& peer = arguments.peer;
  app.option_defaults()->group("The form of kunzjacq/ldpc_decoder (flooding by default)");
  CLI::Option* const file = add_text(app, "-f", peer.file, "FILE", "The matrix");
  for (CLI::Option* const option : own_form) file->excludes(option);
  for (CLI::Option* const option :
       {add_number(app, "-c", peer.channel, "0 for the binary symmetric channel, 1 for AWGN"),
        add_number(app, "-n", peer.noise, "The crossover probability, or sigma"),
        add_number(app, "-p", peer.log2_in_flight, "At most 2^N frames in flight (5)"),
        add_number(app, "-m", peer.multiple, "A run has N times that many frames (4)"),
        add_number(app, "-r", peer.runs, "Runs (1)"),
        add_number(app, "-l", peer.verbosity, "Verbosity, 1 to 3 (1)"),
        add_number(app, "-b", peer.tolerated_ber, "-e floor(n X)")->excludes("-e")}) {
    option->needs(file);
  }
}

void describe(CLI::App& app, SimulateArguments& arguments) {
  SimulationOptions& simulation = arguments.simulation;
  std::vector own_form = {
      add_code(app, arguments.code)->required(false),
      add_number(app, "--frames", simulation.frames,
                 "End a point after N frames (10^6); given alone, run exactly N"),
      add_number(app, "--errors", simulation.errors, "End a point after N frame errors (100)")};
  add_seed_and_count(app, simulation.seed, simulation.count);
  add_number(app, "-s,--first-frame", simulation.first_frame, "The first frame's number (0)");
  add_number(app, "-e,--tolerance", simulation.tolerated_errors,
             "Also count the frames with more than N wrong bits (0)");
  add_number(app, "--target-fer", arguments.target_fer,
             "End the sweep after the first point whose frame error rate is at most X");
  app.add_option_function<std::string>(
         "--time-limit",
         [&arguments](const std::string& text) {
           arguments.time_limit = parse_seconds("--time-limit", text);
         },
         "End the sweep after this long: seconds, or such as 90m and 2h")
      ->type_name("TIME");
  add_text(app, "--results", simulation.results_file, "FILE.csv",
           "Keep the counts here, and go on from those that it has");
  add_text(app, "--save-failures", simulation.failures_folder, "FOLDER",
           "Keep the inputs of each point's first 1000 failed frames, for decode");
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
  add_number(app, "--frames", benchmark.frames, "Frames in a run (several times the caches)");
  add_number(app, "--counted-frames", benchmark.counted_frames,
             "Go on, untimed, until N frames count toward the error rate");
  add_number(app, "--batch", benchmark.batch, "Frames in a call (the whole run)");
  add_number(app, "--runs", benchmark.runs, "Runs to take the median of, after a warm-up (5)");
  add_choice(app, "--input-type", benchmark.input_type,
             {{"f32", SoftType::f32},
              {"f16", SoftType::f16},
              {"i16", SoftType::i16},
              {"i8", SoftType::i8}},
             "What the decoder is given (f32)");
  add_seed_and_count(app, benchmark.seed, benchmark.count);
  add_json(app, arguments.json);
  add_channel(app, arguments.channel);
  add_decoder(app, arguments.decoder, "--iterations");
}

// CLI11's own footer is wrapped from version 2.5 on, which would cut the examples' commands.
class HelpWithEnding : public CLI::Formatter {
 public:
  explicit HelpWithEnding(std::string ending) : ending_(std::move(ending)) {}

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, std::move(name), mode) + '\n' + ending_ + '\n';
  }

 private:
  std::string ending_;
};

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
  CLI::App app("Parifold decodes LDPC and LTE turbo codes.", "parifold");
  app.set_version_flag("--version", "parifold " PARIFOLD_VERSION);
  // A path may start with a slash, on Windows too.
  app.allow_windows_style_options(false);
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<HelpWithEnding>(
      "Each command has --help. Exit status: 0 done; 1 decode wrote every frame, but some failed;\n"
      "2 bad usage or input; 3 device failure.\n\n"
      "Example:\n  parifold simulate examples/wifi_648.alist --ebn0 1:0.5:2.5"));
  add_command<DevicesArguments>(app, result, "devices", "List the devices that can decode",
                                "  parifold devices");
  add_command<CodesArguments>(app, result, "codes",
                              "List the built-in codes, and the parameters of their names",
                              "  parifold codes");
  add_command<InfoArguments>(app, result, "info", "Describe a code, and where its message lies",
                             "  parifold info examples/wifi_648.alist");
  add_command<EncodeArguments>(app, result, "encode", "Turn messages into the bits to send",
                               "  parifold encode examples/wifi_648.alist messages.bin sent.bin");
  add_command<EncodeArguments>(
      app, result, "syndrome", "Turn words into their syndromes",
      "  parifold syndrome examples/wifi_648.alist words.bin syndromes.bin");
  add_command<DecodeArguments>(
      app, result, "decode", "Decode a file or pipe of frames",
      "  parifold decode examples/wifi_648.alist llrs.f32 messages.bin --report report.jsonl\n"
      "  parifold decode examples/wifi_648.alist noisy.bin words.bin --crossover 0.05 --syndrome "
      "syndromes.bin");
  add_command<SimulateArguments>(
      app, result, "simulate", "Measure error rates over a channel",
      "  parifold simulate examples/wifi_648.alist --ebn0 1:0.5:2.5\n"
      "  mpirun -n 8 parifold simulate lte-turbo:k=6144 --ebn0 0:0.1:1 --results turbo.csv\n"
      "  parifold simulate -f examples/wifi_648.alist -c 1 -n 0.8 -p 8 -m 2 -e 15 -i 120");
  add_command<BenchArguments>(app, result, "bench", "Measure speed, beside the error rate",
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
