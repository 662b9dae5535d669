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

/// Frames lie one after another, each holding the bits that were sent. Give exactly one of `llrs`,
/// `probabilities`, `samples` and `bits`: its size says how many frames there are. A single frame
/// may serve any number of `syndromes`.
struct DecodeInput {
  /// ln(P(0) / P(1)): positive means 0. Zero and NaN mean unknown, and infinity means known.
  SoftValues llrs = {};
  /// P(1), in floating point. A value outside 0 to 1 counts as NaN.
  SoftValues probabilities = {};
  /// BPSK samples, +1 for 0 and -1 for 1, with Gaussian noise of deviation `sigma`.
  SoftValues samples = {};
  std::optional<double> sigma = {};
  /// Packed hard bits, each wrong with probability `crossover`.
  std::span<const std::uint8_t> bits = {};
  std::optional<double> crossover = {};

  /// m packed bits for each frame to decode toward. Empty means toward a codeword.
  std::span<const std::uint8_t> syndromes = {};

  /// Multiplies `llrs` or `samples`, which are then taken as true. Without it, the scale of
  /// integers is fitted. So is that of floats for a standard's default decoder, but their soft
  /// output keeps their units.
  std::optional<float> scale = {};
  /// Fits the scale of each frame for any decoder, and gives soft output at that scale.
  bool auto_scale = false;
  /// Flips the sign of `llrs` or `samples`. Soft output keeps positive for 0.
  bool positive_is_one = false;

  /// One for each frame, in place of `sigma` or `crossover`.
  std::span<const float> sigmas = {};
  std::span<const float> crossovers = {};

  /// In place of `bits` and `syndromes`, if those are not packed.
  BitValues unpacked_bits = {};
  BitValues unpacked_syndromes = {};
};

/// A set of a frame's bits.
enum class Selection : std::uint8_t {
  automatic,  ///< The message; with syndromes, the codeword.
  message,    ///< k bits, or all n if `Code::k_is_bound`.
  codeword,   ///< All n variables.
  sent,
};

/// Each buffer is optional, and has room for exactly the frames of the input.
struct DecodeOutput {
  /// Packed decisions on the bits that `selection` names.
  std::span<std::uint8_t> bits = {};
  std::span<Outcome> outcomes = {};
  /// Posterior LLRs of all n variables; always finite.
  std::span<float> soft = {};
  /// Posterior less input LLRs, of the sent bits.
  std::span<float> extrinsic = {};
  Selection selection = Selection::automatic;
  /// For an LTE or NR code, 1 or 0 for each of a frame's `Code::blocks`.
  std::span<std::uint8_t> blocks_ok = {};
  /// `bits` gets a byte, 0 or 1, for each bit.
  bool unpacked = false;
};

/// One code's part in a call that mixes many, such as a transport block of a subframe.
struct Job {
  Code code;
  DecodeInput input;
  DecodeOutput output;
  /// Earlier transmissions to combine this one with. Each job of a call needs its own.
  HarqBuffer* harq = nullptr;
  /// The most for a frame, in place of the call's or the decoder's.
  std::optional<int> iterations = {};
};

/// The largest call that a decoder of jobs is made ready for. Each counts all the call's jobs.
struct JobLimits {
  /// Transport blocks or single code blocks.
  std::size_t frames = 1;
  std::size_t message_bits = 0;
  std::size_t sent_bits = 0;
};

struct CallOptions {
  /// A `cudaStream_t` to run on; every buffer must then be in device memory. The call may return
  /// before the work is done: the results are ready in the stream's order.
  std::optional<void*> stream = {};
  /// The most for a frame, in place of the decoder's.
  std::optional<int> iterations = {};
};

/// Runs in one of the decoder's threads when a call has ended, with its error or with null. Later
/// calls wait for it. It must not throw, use or destroy the decoder, or wait for a later call.
using Callback = std::function<void(std::exception_ptr)>;

/// Decodes frames of one code on one device, or on several like cards. A frame's result does not
/// depend on the others, on their number or on the threads. One thread at a time may use a decoder;
/// separate decoders run side by side.
class Decoder {
 public:
  explicit Decoder(Code code, DecoderOptions options = {});
  /// A decoder of jobs, with no code of its own. It has its tables and memory from the start, so
  /// its first calls are as quick as later ones. A call beyond the limits works too, but allocates.
  Decoder(Family family, const JobLimits& limits, DecoderOptions options = {});
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  /// Waits for the calls in flight.
  ~Decoder();

  /// Decodes any number of frames. On a GPU, each buffer may be in host or device memory. Only a
  /// call that is larger than the earlier ones, or of a new kind, allocates.
  void decode(const DecodeInput& input, const DecodeOutput& output, const CallOptions& call = {});

  /// A decoder that was built for a code takes jobs of that code's family too. If a job is refused,
  /// none is decoded and no HARQ buffer changes.
  void decode_jobs(std::span<const Job> jobs, const CallOptions& call = {});

  /// These two check a call, and then return while it is in flight. Its buffers must stay until it
  /// is done. Calls end in their order, and a ninth waits for the first. None may name a stream.
  Ticket submit(const DecodeInput& input, const DecodeOutput& output, const CallOptions& call = {},
                Callback callback = {});
  Ticket submit_jobs(std::span<const Job> jobs, const CallOptions& call = {},
                     Callback callback = {});

  /// Empties the buffer, and gives it the memory for any transport block of up to `message_bits`.
  void reserve(HarqBuffer& harq, std::size_t message_bits);

  /// For input of which most frames fail. It tries the first few with the other sign, with a fitted
  /// scale and with a turbo code's streams in the other order. If one of those decodes them, it
  /// returns a message that says so. Otherwise the message is empty. It also finds the wrong sign
  /// of turbo blocks without a CRC, which may be `ok` with inverted bits.
  std::string explain_failures(const Code& code, const DecodeInput& input);

  Buffer allocate(std::size_t bytes, Memory memory) const;
  /// The most bytes that one buffer in device memory may have.
  std::size_t largest_buffer() const;

  /// It throws for a decoder of jobs, as do `decode` and `batch_size`.
  const Code& code() const;
  const DecoderOptions& options() const;
  /// The device in use, such as "cuda:0" or "cuda:0,cuda:1"; never "auto".
  const std::string& device() const;
  /// If "auto" passed over a faster device, a message that says what it chose and why. Otherwise
  /// empty, as on a machine that has no GPU.
  const std::string& device_warning() const;
  /// Whether the device has memory of its own.
  bool on_gpu() const;
  /// The kernel that large calls use.
  std::string kernel() const;
  /// How many frames a call should have to keep the device busy.
  std::size_t batch_size() const;

 private:
  friend struct DecoderAccess;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace parifold
