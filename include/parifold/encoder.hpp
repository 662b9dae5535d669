#pragma once

#include <cstdint>
#include <span>

#include "parifold/code.hpp"

namespace parifold {

/// Works on any number of frames of packed bits in host memory. Threads may share one.
class Encoder {
 public:
  explicit Encoder(Code code);

  /// Turns messages of k bits into the bits to send. Throws if `Code::k_is_bound`.
  void encode(std::span<const std::uint8_t> messages, std::span<std::uint8_t> sent) const;

  /// Turns words of n bits into their syndromes of m bits. Works at any size.
  void syndrome(std::span<const std::uint8_t> words, std::span<std::uint8_t> syndromes) const;

  /// The same for words of only the sent bits, such as a key. Punctured variables get secret
  /// random bits from the operating system, anew for each frame.
  void syndrome_from_sent(std::span<const std::uint8_t> sent,
                          std::span<std::uint8_t> syndromes) const;

 private:
  Code code_;
};

}  // namespace parifold
