/// \file
/// Monte Carlo simulation of a decoder's error rates. See docs/how-to/simulate.md.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "parifold/decoder.hpp"

namespace parifold {

/// The kind of channel, and the meaning of `Channel::value`.
enum class Noise : std::uint8_t {
  ebn0,       ///< Gaussian noise, given as Eb/N0 in dB at the rate k / sent.
  sigma,      ///< Gaussian noise, given as its standard deviation on each axis.
  crossover,  ///< The binary symmetric channel, given as the probability that a bit is flipped.
  erasure,    ///< The binary erasure channel, given as the probability that a bit is erased.
  esn0,       ///< Gaussian noise, given as Es/N0 in dB.
  /// The reverse reconciliation of Gaussian samples, given as their signal-to-noise ratio. It is
  /// not in decibels. `Channel::fading` gives the dimensions of the rotations, which are 8 by
  /// default.
  snr,
};

/// The mapping from bits to symbols. The mean energy of a symbol is 1. QPSK and QAM use the Gray
/// mapping of 3GPP TS 38.211, clause 5.1.
///
/// `automatic` means `Channel::constellation` if that is set. Otherwise it means the code's own
/// constellation if the code is named by an MCS or MODCOD, and BPSK if not.
enum class Modulation : std::uint8_t { bpsk, qpsk, qam16, qam64, qam256, automatic };

/// The fading of a channel with Gaussian noise.
enum class Fading : std::uint8_t {
  none,      ///< Every symbol has the same gain.
  rayleigh,  ///< Each symbol has its own random gain, which the receiver knows.
  // With `Noise::snr`, the bits of one rotation share a gain: the length of the receiver's samples.
  rotation_1,  ///< Rotations in 1 dimension.
  rotation_2,  ///< Rotations in 2 dimensions.
  rotation_4,  ///< Rotations in 4 dimensions.
  rotation_8,  ///< Rotations in 8 dimensions.
};

/// The method that converts symbols to LLRs: the exact formula, or its max-log approximation.
enum class Demapper : std::uint8_t { exact, max_log };

/// A simulated channel at one level of noise.
struct Channel {
  /// The kind of channel.
  Noise noise = Noise::ebn0;
  /// The level of noise, in the unit that `noise` names.
  double value = 0;
  /// The modulation. It applies only to Gaussian noise.
  Modulation modulation = Modulation::automatic;
  /// The fading. It applies only to Gaussian noise.
  Fading fading = Fading::none;
  /// The demapper. It applies only to Gaussian noise.
  Demapper demapper = Demapper::exact;
  /// Any constellation, in place of `modulation`.
  std::optional<Constellation> constellation = {};
};

/// A confidence interval for a probability.
struct Interval {
  double low = 0;   ///< The lower bound.
  double high = 1;  ///< The upper bound.
};

/// Frames in error, sorted by their wrong variables and their unsatisfied checks.
struct Failures {
  /// The frames that ended at another codeword, by their number of wrong variables.
  std::map<std::uint64_t, std::uint64_t> wrong_codewords;
  /// The frames that ended with 1 to 16 unsatisfied checks, by their numbers of wrong variables and
  /// of those checks.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> trapping_sets;
  /// The number of frames that ended further from a codeword.
  std::uint64_t others = 0;
};

/// The error counts and speed of a simulation. Errors are counted only in the bits that
/// `SimulationOptions::count` selects.
struct SimulationResult {
  /// The number of frames decoded.
  std::uint64_t frames = 0;
  /// The number of frames with at least one wrong bit.
  std::uint64_t frame_errors = 0;
  /// The number of wrong bits in all frames.
  std::uint64_t bit_errors = 0;
  /// The number of wrong frames that the decoder reported as `ok`.
  std::uint64_t undetected = 0;
  /// The number of frames with more than `SimulationOptions::tolerated_errors` wrong bits.
  std::uint64_t above_tolerance = 0;
  /// The largest number of wrong bits in one frame.
  std::uint64_t most_errors = 0;
  /// The frame error rate.
  double fer = 0;
  /// The bit error rate.
  double ber = 0;

  /// The fewest iterations that a frame took.
  std::uint32_t least_iterations = 0;
  /// The mean number of iterations for a frame.
  double mean_iterations = 0;
  /// The most iterations that a frame took.
  std::uint32_t most_iterations = 0;

  /// The channel's capacity, in bits for each sent bit. For `Noise::snr`, it is that of the
  /// samples.
  double capacity = 0;
  /// The ratio rate / capacity. For Gaussian noise, this is known as beta.
  double efficiency = 0;
  /// The ratio (1 - rate) / (1 - capacity). For the binary symmetric channel, this is known as f.
  double inefficiency = 0;

  /// The duration of the whole run, including the time spent generating frames.
  double seconds = 0;
  /// The speed of the whole run.
  double frames_per_second = 0;
  /// The speed of the decoding alone.
  double decode_frames_per_second = 0;

  /// The run's progress toward its limit of frames or errors, from 0 to 1. The final value is below
  /// 1 only if the run was stopped early.
  double completed = 0;

  /// This run's frames in error, without those that a result file had. They are sorted only if
  /// `Code::has_matrix` is true and the whole codeword is counted.
  std::optional<Failures> failures = {};

  /// Returns the 95% Clopper-Pearson confidence interval for the frame error rate.
  Interval fer_interval() const;
};

/// The options of `simulate`.
struct SimulationOptions {
  /// The run ends after this many frames. The default is a million. If `frames` is set and `errors`
  /// is not, exactly this many frames run.
  std::optional<std::uint64_t> frames = {};
  /// The run ends after this many frame errors. The default is 100, unless `frames` is set.
  std::optional<std::uint64_t> errors = {};
  /// The random seed. The seed, the channel and a frame's number determine that frame's word and
  /// noise.
  std::uint64_t seed = 1;
  /// The number of the first frame to simulate.
  std::uint64_t first_frame = 0;
  /// A frame with more wrong bits than this counts in `SimulationResult::above_tolerance`.
  std::uint64_t tolerated_errors = 0;
  /// The bits in which errors are counted. The default is the codeword if `Code::has_matrix` is
  /// true, and otherwise the message.
  Selection count = Selection::automatic;
  /// A function that receives the counts so far, about once a second.
  std::function<void(const SimulationResult&)> progress = {};
  /// A function that is called many times a second. If it returns true, the run ends with the
  /// counts so far.
  std::function<bool()> should_stop = {};
  /// The path of a CSV file that stores the counts. A run resumes from the counts in the file.
  std::string results_file = {};
  /// The path of a folder that receives the inputs of the first 1000 frames that fail.
  std::string failures_folder = {};
};

/// Sends random words through `channel`, decodes them with `decoder`, and counts the errors.
/// \throws InputError if the channel or an option is invalid, or if a file cannot be used.
SimulationResult simulate(Decoder& decoder, const Channel& channel,
                          const SimulationOptions& options = {});

}  // namespace parifold
