/// \file
/// The encoder, which computes sent bits and syndromes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "parifold/code.hpp"

namespace parifold {

/// The options of an `Encoder`.
struct EncoderOptions {
  /// The device: "cpu", "cuda[:N]" or "opencl[:N]". A GPU encodes the frames that are in its own
  /// memory. Frames in host memory are always encoded on the CPU.
  std::string device = "cpu";
  /// The number of threads that encode on the CPU. 0 means one thread for each core.
  int threads = 0;
};

/// Options for a single call of an encoder.
struct EncodeOptions {
  /// Says that the input and the output have one byte, 0 or 1, for each bit.
  bool unpacked = false;
  /// A `cudaStream_t` on which the call runs, as in `CallOptions::stream`.
  std::optional<void*> stream = {};
  /// The constellation for `Encoder::encode_symbols`, unless `Code::constellation` gives one.
  std::optional<Constellation> modulation = {};
};

/// Encodes messages and computes syndromes for one code.
///
/// Each call takes any number of frames, and its output buffer must hold the same number. Bits are
/// packed unless `EncodeOptions::unpacked` is set. The two buffers of a call must both be in host
/// memory, or both be in the memory of the encoder's GPU. Threads may share an encoder, and copies
/// are cheap.
class Encoder {
 public:
  /// Creates an encoder for `code`.
  /// \throws InputError if the options name "auto" or more than one device.
  /// \throws DeviceError if the named device is absent or failing.
  explicit Encoder(Code code, const EncoderOptions& options = {});

  /// Encodes each message of k bits into the `Code::sent` bits to send.
  /// \throws InputError if `Code::k_is_bound` is true.
  void encode(std::span<const std::uint8_t> messages, std::span<std::uint8_t> sent,
              const EncodeOptions& options = {}) const;

  /// Encodes each message, and maps its sent bits to `Constellation::symbols` complex symbols.
  /// \throws InputError if neither the code nor the options give a constellation.
  void encode_symbols(std::span<const std::uint8_t> messages,
                      std::span<std::complex<float>> symbols,
                      const EncodeOptions& options = {}) const;

  /// Computes the m-bit syndrome of each word of n bits. The code needs `Code::has_matrix`, but may
  /// have any length.
  void syndrome(std::span<const std::uint8_t> words, std::span<std::uint8_t> syndromes,
                const EncodeOptions& options = {}) const;

  /// Computes the m-bit syndrome of each word of `Code::sent` bits, such as a key. Punctured
  /// variables get secret random bits from the operating system, drawn anew for each frame.
  void syndrome_from_sent(std::span<const std::uint8_t> sent, std::span<std::uint8_t> syndromes,
                          const EncodeOptions& options = {}) const;

 private:
  friend struct EncoderAccess;
  struct Resources;
  Code code_;
  std::shared_ptr<Resources> resources_;
};

}  // namespace parifold
