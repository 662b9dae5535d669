// What the command line says, as plain values. Only command_line.cpp knows how it is parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "parifold/parifold.hpp"
#include "simulation/run/benchmark.hpp"

namespace parifold::cli {

struct CodeArguments {
  std::string name;
  CodeOptions options;
  std::optional<double> adapted_rate;
  // But for its rate.
  Adaptation adaptation;

  Code load() const {
    const Code code = Code::parse(name, options);
    return adapted_rate ? code.adapted({*adapted_rate, adaptation.seed, adaptation.positions})
                        : code;
  }
};

struct FileArguments {
  std::string input;
  std::string output;
  // Empty leaves the type to the extension.
  std::string input_type;
  std::string output_type;
  // The messages are a stream of bytes.
  bool pad = false;
};

struct ChannelArguments {
  // Empty if no channel was named.
  std::optional<Noise> noise;
  std::string values;
  std::optional<int> dimensions = {};
  // But for its noise.
  Channel kind = {};
};

struct DevicesArguments {
  bool json = false;
};

struct CodesArguments {
  bool json = false;
};

struct InfoArguments {
  CodeArguments code;
  DecoderOptions decoder;
  bool kernels = false;
  bool cycles = false;
  bool thresholds = false;
  bool json = false;
};

struct ConvertArguments {
  CodeArguments code;
  std::string output;
};

struct MakeCodeArguments {
  std::string ensemble;
  std::string output;
  std::size_t n = 0;
  std::optional<std::uint32_t> z;
  std::uint64_t seed = 1;
  bool json = false;
};

struct EncodeArguments {
  CodeArguments code;
  FileArguments files;
  // Words to syndromes, in place of messages to the bits to send.
  bool syndrome = false;
  bool from_sent = false;
  // But for its modulation, which is a name or a file.
  StreamOptions stream;
  std::string modulation;
};

enum class OutputKind : std::uint8_t {
  automatic,
  message,
  codeword,
  sent,
  soft,
  extrinsic,
  ts,
  observables
};

struct DecodeArguments {
  CodeArguments code;
  FileArguments files;
  DecoderOptions decoder;
  std::string syndrome;
  std::string syndrome_type;
  std::string report;
  std::string jobs;
  std::string harq;
  bool new_data = false;
  OutputKind output = OutputKind::automatic;
  std::optional<float> output_scale;

  bool positive_is_one = false;
  std::string llr_scale;
  bool probabilities = false;
  std::optional<double> sigma;
  std::optional<double> crossover;
  // Files that have one for each frame.
  std::string sigmas;
  std::string crossovers;
  // For symbols. The modulation is a name or a file.
  std::string modulation;
  std::optional<double> noise;
  std::string noise_file;
  bool sync = false;
  std::optional<std::uint8_t> stream_id;
  bool json = false;
};

struct ReconcileArguments {
  bool is_sender = false;
  FileArguments files;
  ReconcileOptions options;
  std::string report;
};

// The flags of kunzjacq/ldpc_decoder.
struct PeerArguments {
  std::string file;
  std::optional<int> channel;
  std::optional<double> noise;
  int log2_in_flight = 5;
  std::uint64_t multiple = 4;
  std::uint64_t runs = 1;
  int verbosity = 1;
  std::optional<double> tolerated_ber;
};

struct SimulateArguments {
  CodeArguments code;
  ChannelArguments channel;
  DecoderOptions decoder;
  bool schedule_given = false;
  SimulationOptions simulation;
  std::optional<double> target_fer;
  std::optional<double> time_limit;
  bool sorts_failures = false;
  PeerArguments peer;
  bool json = false;
};

struct BenchArguments {
  CodeArguments code;
  ChannelArguments channel;
  DecoderOptions decoder;
  BenchmarkOptions benchmark;
  Variances variances = Variances::estimated;
  bool json = false;
};

// Help or the version was asked for, and has been printed.
struct NothingToDo {};

using Arguments =
    std::variant<NothingToDo, DevicesArguments, CodesArguments, InfoArguments, ConvertArguments,
                 MakeCodeArguments, EncodeArguments, DecodeArguments, ReconcileArguments,
                 SimulateArguments, BenchArguments>;

// Throws InputError on bad usage.
Arguments parse_command_line(int argc, const char* const* argv);

}  // namespace parifold::cli
