// Matrices and noisy frames that are made without the library's help.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "parifold/parifold.hpp"

namespace parifold::test {

// A byte for each bit.
using Bits = std::vector<std::uint8_t>;

std::vector<std::uint8_t> pack(const Bits& bits, std::size_t frame_bits);
Bits unpack(std::span<const std::uint8_t> packed, std::size_t frame_bits);
Bits random_bits(std::size_t count, unsigned seed);
Bits from_hex(const std::string& hex, std::size_t bits);
// Through the library.
Bits encode(const Code& code, const Bits& messages);

// Column c has degree `degrees[c % degrees.size()]`, and the rows are about equally heavy.
ParityChecks random_matrix(std::size_t variables, std::size_t checks,
                           const std::vector<std::size_t>& degrees, unsigned seed);
// Separate paths of checks, each joined to the next by a variable of degree 2: one of each length
// up to `longest` for each degree. Variables in no check make up the number.
ParityChecks paths_of_checks(std::size_t variables, const std::vector<std::uint32_t>& degrees,
                             std::uint32_t longest);
ParityChecks checks_of(const Code& code);
std::vector<std::uint32_t> sent_variables(const ParityChecks& matrix);
Bits syndromes_of(const ParityChecks& matrix, const Bits& words);

// Words of n bits, their packed syndromes, and LLRs of the bits that are sent.
struct Frames {
  std::size_t count = 0;
  Bits words;
  std::vector<std::uint8_t> syndromes;
  std::vector<float> llrs;

  DecodeInput input() const { return {.llrs = llrs, .syndromes = syndromes}; }
  Frames part(std::size_t first, std::size_t size) const;
};

// The same seed gives the same noise, scaled by sigma.
Frames through_awgn(const ParityChecks& matrix, Bits words, double sigma, unsigned seed);
Frames noisy_words(const ParityChecks& matrix, std::size_t count, double sigma, unsigned seed);

// Random messages that end in their CRC, where the code has one.
Bits valid_messages(const Code& code, std::size_t frames, unsigned seed);
// The LLRs of the encoded messages.
std::vector<float> received(const Code& code, const Bits& messages, double sigma, unsigned seed);

// Every output of a call, with the codeword unpacked.
struct Decoded {
  Bits bits;
  std::vector<float> soft;
  std::vector<float> extrinsic;
  std::vector<Outcome> outcomes;

  void append(const Decoded& more);
  std::size_t frames_ok() const;
  std::size_t frames_unlike(const Bits& words) const;

  friend bool operator==(const Decoded&, const Decoded&) = default;
};

Decoded decode_all(Decoder& decoder, const DecodeInput& input, std::size_t frames);
inline Decoded decode_all(Decoder& decoder, const Frames& frames) {
  return decode_all(decoder, frames.input(), frames.count);
}

}  // namespace parifold::test
