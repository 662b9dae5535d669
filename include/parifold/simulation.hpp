#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "parifold/decoder.hpp"

namespace parifold {

/// A channel and the unit of its noise.
enum class Noise : std::uint8_t {
  ebn0,       ///< BPSK over AWGN, as Eb/N0 in dB at the rate k / sent.
  sigma,      ///< BPSK over AWGN, as the noise's deviation.
  crossover,  ///< The binary symmetric channel.
  erasure,    ///< The binary erasure channel.
};

struct Channel {
  Noise noise = Noise::ebn0;
  double value = 0;
};

struct SimulationResult {
  std::uint64_t frames = 0;
  /// Frames with any wrong bit among those that count.
  std::uint64_t frame_errors = 0;
  std::uint64_t bit_errors = 0;
  /// Frame errors that the decoder called ok.
  std::uint64_t undetected = 0;
  /// Frames with more than `SimulationOptions::tolerated_errors` wrong bits.
  std::uint64_t above_tolerance = 0;
  /// The most wrong bits in one frame.
  std::uint64_t most_errors = 0;
  double fer = 0;
  double ber = 0;

  std::uint32_t least_iterations = 0;
  double mean_iterations = 0;
  std::uint32_t most_iterations = 0;

  /// Of the channel, in bits for each bit sent.
  double capacity = 0;
  /// Rate / capacity, which is called beta for AWGN.
  double efficiency = 0;
  /// (1 - rate) / (1 - capacity), which is called f for the binary symmetric channel.
  double inefficiency = 0;

  /// The whole run, the making of frames included.
  double seconds = 0;
  /// Frames decoded in a second, with the data on the device, and with the transfers added.
  double frames_per_second = 0;
  double host_frames_per_second = 0;
};

struct SimulationOptions {
  /// A run ends after `errors` frame errors (100) or `frames` frames (10^6). `frames` alone runs
  /// exactly that many.
  std::optional<std::uint64_t> frames = {};
  std::optional<std::uint64_t> errors = {};
  /// A frame's word and noise follow from the seed, the channel and the frame's number.
  std::uint64_t seed = 1;
  std::uint64_t first_frame = 0;
  std::uint64_t tolerated_errors = 0;
  /// The bits that count. The default is the codeword for a matrix, and otherwise the message.
  Selection count = Selection::automatic;
  /// Called after each batch with the counts so far.
  std::function<void(const SimulationResult&)> progress = {};
};

/// Sends random words through the channel, decodes them and counts the errors.
SimulationResult simulate(Decoder& decoder, const Channel& channel,
                          const SimulationOptions& options = {});

}  // namespace parifold
