/// \file
/// The decoder, and the input and output of its calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "parifold/buffer.hpp"
#include "parifold/code.hpp"
#include "parifold/decoder_options.hpp"
#include "parifold/harq_buffer.hpp"
#include "parifold/outcome.hpp"
#include "parifold/soft_values.hpp"
#include "parifold/ticket.hpp"

namespace parifold {

/// The received frames for one call. The caller owns all the memory.
///
/// Set exactly one of `llrs`, `probabilities`, `samples`, `symbols`, `bits` and `unpacked_bits`.
/// The size of that field determines the number of frames. Frames are stored one after another, and
/// each has `Code::sent` values, or the symbols that carry so many bits. A single frame of values
/// may be combined with any number of `syndromes`. For a detector error model, set only the
/// syndromes, which are the detection events. The values are then the model's priors.
struct DecodeInput {
  /// Log-likelihood ratios (LLRs), ln(P(0) / P(1)). A positive LLR means 0. Zero and NaN mean that
  /// the bit is unknown, and infinity means that it is certain.
  SoftValues llrs = {};
  /// The probability that each bit is 1, in floating point. A value outside 0 to 1 counts as NaN.
  SoftValues probabilities = {};
  /// Noisy BPSK samples, with bit 0 sent as +1 and bit 1 as -1. They need `sigma` or `sigmas`.
  SoftValues samples = {};
  /// The standard deviation of the Gaussian noise in `samples`.
  std::optional<double> sigma = {};
  /// Packed hard bits. They need `crossover` or `crossovers`.
  std::span<const std::uint8_t> bits = {};
  /// The probability that a hard bit is wrong, from 0 to 0.5.
  std::optional<double> crossover = {};

  /// The syndromes to decode toward, as m packed bits for each frame. If there are none, each frame
  /// is decoded toward a codeword.
  std::span<const std::uint8_t> syndromes = {};

  /// A factor that multiplies `llrs` or `samples`. The decoder takes the products at face value.
  ///
  /// Without this factor, the decoder fits a scale to integer input. A standard code's default
  /// decoder also fits a scale to floating-point input, but gives soft output in the input's units.
  std::optional<float> scale = {};
  /// Makes any decoder fit the scale of each frame. Soft output is then at the fitted scale. This
  /// cannot be combined with `scale`.
  bool auto_scale = false;
  /// Says that a positive value in `llrs` or `samples` means 1. Soft output stays positive for 0.
  bool positive_is_one = false;

  /// One standard deviation for each frame, in place of `sigma`.
  std::span<const float> sigmas = {};
  /// One probability for each frame, in place of `crossover`.
  std::span<const float> crossovers = {};

  /// Hard bits with one value for each bit, in place of `bits`.
  BitValues unpacked_bits = {};
  /// Syndromes with one value for each bit, in place of `syndromes`.
  BitValues unpacked_syndromes = {};

  /// Complex symbols after carrier and timing recovery, which the decoder demaps. They may have any
  /// scale. See docs/how-to/symbols.md.
  Symbols symbols = {};
  /// The constellation of `symbols`. It is needed unless `Code::constellation` gives one.
  std::optional<Constellation> modulation = {};
  /// The variance of the complex noise in `symbols`. Without `noise` or `noises`, the decoder
  /// estimates it for each frame.
  std::optional<double> noise = {};
  /// One variance for each frame, or one for each symbol, in place of `noise`.
  std::span<const float> noises = {};
};

/// Chooses which bits of a frame are returned or counted.
enum class Selection : std::uint8_t {
  /// The decoder returns the message. If the input has syndromes, it returns the codeword, or a
  /// detector error model's observables.
  automatic,
  message,      ///< The k message bits, or all n variables if `Code::k_is_bound` is true.
  codeword,     ///< All n variables.
  sent,         ///< The bits that were sent.
  observables,  ///< The observables of a detector error model that the decoded faults flip.
};

/// The buffers that receive one call's results. The caller owns all the memory.
///
/// Every buffer is optional. A buffer that is given must hold exactly as many frames as the input.
struct DecodeOutput {
  /// Receives the decoded bits that `selection` names. They are packed unless `unpacked` is set.
  std::span<std::uint8_t> bits = {};
  /// Receives one outcome for each frame.
  std::span<Outcome> outcomes = {};
  /// Receives the posterior LLRs of all n variables of each frame. They are always finite.
  std::span<float> soft = {};
  /// Receives the extrinsic LLR of each sent bit: the posterior LLR minus the input LLR.
  std::span<float> extrinsic = {};
  /// Chooses the bits that are written to `bits`.
  Selection selection = Selection::automatic;
  /// For an LTE or NR code, receives `Code::blocks` bytes for each frame. A byte is 1 if its code
  /// block passed, and 0 otherwise.
  std::span<std::uint8_t> blocks_ok = {};
  /// Makes the decoder write one byte, 0 or 1, for each bit in `bits`.
  bool unpacked = false;
  /// For a decoder with `DecoderOptions::osd`, receives a byte for each frame. It is 1 if the
  /// frame's bits, or those of one of its code blocks, came from OSD.
  std::span<std::uint8_t> osd = {};
};

/// One code's frames in a call that mixes several codes. An example is one user's transport block
/// in a subframe.
struct Job {
  Code code;            ///< The code of this transmission.
  DecodeInput input;    ///< The received frames.
  DecodeOutput output;  ///< The buffers for the results.
  /// An optional buffer of earlier transmissions, which the decoder combines with this one. Two
  /// jobs of one call must not share a buffer.
  HarqBuffer* harq = nullptr;
  /// The iteration limit for this job's frames. It overrides the call's and the decoder's limits.
  std::optional<int> iterations = {};
};

/// The size of the largest call for which a decoder of jobs reserves memory. Each limit is a total
/// over all the jobs of a call.
struct JobLimits {
  /// The number of frames. A frame is a transport block or a single code block.
  std::size_t frames = 1;
  /// The number of message bits.
  std::size_t message_bits = 0;
  /// The number of sent bits.
  std::size_t sent_bits = 0;
};

/// Options for a single call of a decoder.
struct CallOptions {
  /// A `cudaStream_t` on which the call runs. Every buffer must then be in device memory. The call
  /// may return before the work is done, and the results become ready in stream order.
  std::optional<void*> stream = {};
  /// The iteration limit for this call's frames. It overrides the decoder's limit.
  std::optional<int> iterations = {};
};

/// A function that runs in one of the decoder's threads when a submitted call has ended.
///
/// Its argument is the call's error, or null after a success. Later calls wait until the callback
/// returns. The callback must not throw, use or destroy the decoder, or wait for a later call.
using Callback = std::function<void(std::exception_ptr)>;

/// Decodes frames on one device, or on several GPUs of the same model.
///
/// A frame's result does not depend on the other frames, the number of frames or the number of
/// threads. Only one thread at a time may use a decoder. Separate decoders can run concurrently.
class Decoder {
 public:
  /// Creates a decoder for one code.
  /// \throws InputError if an option is invalid or does not suit the code.
  /// \throws DeviceError if the named device is absent, out of memory or failing.
  explicit Decoder(Code code, DecoderOptions options = {});
  /// Creates a decoder of jobs, which has no code of its own and takes any code of `family`.
  ///
  /// The constructor prepares all tables and memory, so the first calls are as fast as later calls.
  /// A call that exceeds `limits` still works, but allocates memory.
  Decoder(Family family, const JobLimits& limits, DecoderOptions options = {});
  /// Takes over another decoder. Decoders can be moved, but not copied.
  Decoder(Decoder&&) noexcept;
  /// Replaces this decoder with another.
  Decoder& operator=(Decoder&&) noexcept;
  /// Waits for all calls in flight.
  ~Decoder();

  /// Decodes any number of frames of the decoder's code.
  ///
  /// A frame that cannot be decoded is not an error: its `Outcome::ok` is false. On a GPU, each
  /// buffer may be in host memory or device memory. A call allocates memory only if it is larger
  /// than earlier calls, or of a new kind.
  /// \throws InputError if the input is invalid, if a buffer has the wrong size, or if this is a
  /// decoder of jobs.
  /// \throws DeviceError if the device fails or runs out of memory.
  void decode(const DecodeInput& input, const DecodeOutput& output, const CallOptions& call = {});

  /// Decodes frames of several codes in one call. They must all be LTE codes, all CCSDS turbo
  /// codes, or all LDPC codes, such as NR grants or DVB modes.
  ///
  /// A decoder that was created for one code also takes jobs of that code's family.
  /// \throws InputError if any job is invalid. No job is then decoded, and no HARQ buffer changes.
  /// \throws DeviceError if the device fails or runs out of memory.
  void decode_jobs(std::span<const Job> jobs, const CallOptions& call = {});

  /// Starts a call like `decode`, and returns while the call is in flight.
  ///
  /// The buffers must stay valid until the call is done. Calls end in the order of submission. Up
  /// to eight calls can be in flight, and submitting a ninth waits for the first. `Ticket::wait`
  /// and the callback report any error that occurs after `submit` has returned.
  /// \throws InputError if an argument is invalid, or if `call` names a stream.
  Ticket submit(const DecodeInput& input, const DecodeOutput& output, const CallOptions& call = {},
                Callback callback = {});
  /// Starts a call like `decode_jobs`, and returns while the call is in flight. The rules of
  /// `submit` apply.
  Ticket submit_jobs(std::span<const Job> jobs, const CallOptions& call = {},
                     Callback callback = {});

  /// Clears `harq`, and allocates its memory for any transport block of up to `message_bits` bits.
  void reserve(HarqBuffer& harq, std::size_t message_bits);

  /// Looks for a mistake in input whose frames mostly fail to decode.
  ///
  /// The decoder retries the first few frames with the opposite sign, with a fitted scale, and with
  /// a turbo code's streams in the other order. It also detects the wrong sign in turbo blocks
  /// without a CRC, which can be `ok` with inverted bits.
  /// \returns A message that names the change that helped, or an empty string if none did.
  std::string explain_failures(const Code& code, const DecodeInput& input);

  /// Allocates pinned memory or device memory for the decoder's device. A decoder with several GPUs
  /// allocates for the first.
  Buffer allocate(std::size_t bytes, Memory memory) const;
  /// Returns the size, in bytes, of the largest buffer that the device's memory allows.
  std::size_t largest_buffer() const;

  /// Returns the code for which the decoder was created.
  /// \throws InputError if this is a decoder of jobs.
  const Code& code() const;
  /// Returns the decoder's options.
  const DecoderOptions& options() const;
  /// Returns the name of the device in use, such as "cuda:0" or "cuda:0,cuda:1". The name is never
  /// "auto".
  const std::string& device() const;
  /// Returns a warning if "auto" had to skip a faster device. The warning says which device was
  /// chosen, and why. The string is empty otherwise, including on a machine without a GPU.
  const std::string& device_warning() const;
  /// Returns whether the device is a GPU, with memory of its own.
  bool on_gpu() const;
  /// Returns the name of the kernel that decodes large calls.
  std::string kernel() const;
  /// Returns the number of frames that a call needs to keep the device busy.
  /// \throws InputError if this is a decoder of jobs.
  std::size_t batch_size() const;

 private:
  friend struct DecoderAccess;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace parifold
