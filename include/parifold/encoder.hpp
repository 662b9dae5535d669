#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "parifold/code.hpp"

namespace parifold {

struct EncoderOptions {
  /// With "cuda[:N]" or "opencl[:N]", frames in that GPU's memory are encoded there. Frames in host
  /// memory are always encoded on the CPU.
  std::string device = "cpu";
  /// 0 is one for each core.
  int threads = 0;
};

struct EncodeOptions {
  /// The input and the output have a byte, 0 or 1, for each bit.
  bool unpacked = false;
  /// As in `CallOptions`.
  std::optional<void*> stream = {};
};

/// Works on any number of frames of packed bits. Threads may share one, and copies are cheap.
class Encoder {
 public:
  explicit Encoder(Code code, const EncoderOptions& options = {});

  /// Turns messages of k bits into the bits to send. Throws if `Code::k_is_bound`.
  void encode(std::span<const std::uint8_t> messages, std::span<std::uint8_t> sent,
              const EncodeOptions& options = {}) const;

  /// Turns words of n bits into their syndromes of m bits. Works at any size.
  void syndrome(std::span<const std::uint8_t> words, std::span<std::uint8_t> syndromes,
                const EncodeOptions& options = {}) const;

  /// The same for words of only the sent bits, such as a key. Punctured variables get secret
  /// random bits from the operating system, anew for each frame.
  void syndrome_from_sent(std::span<const std::uint8_t> sent, std::span<std::uint8_t> syndromes,
                          const EncodeOptions& options = {}) const;

 private:
  friend struct EncoderAccess;
  struct Resources;
  Code code_;
  std::shared_ptr<Resources> resources_;
};

}  // namespace parifold
