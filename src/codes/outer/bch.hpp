// DVB's outer code: a shortened binary BCH code, whose parity is appended as a CRC is.
#pragma once

#include <vector>

#include "codes/outer/bch_decoder.hpp"

namespace parifold {

class Bch {
 public:
  // Over the field of 2^m elements, m from 14 to 16. It corrects `t` errors.
  Bch(unsigned m, unsigned t);
  Bch(const Bch&) = delete;
  Bch& operator=(const Bch&) = delete;

  std::size_t t() const { return decoder_.t; }
  std::size_t parity_bits() const { return decoder_.parity_bits; }
  const BchDecoder& decoder() const { return decoder_; }

  // Both take the first `bits` packed bits. Zeros at the start change nothing.
  // Overwrites the last of them with the parity of those before.
  void end_with_parity(std::uint8_t* packed, std::size_t bits) const;
  // Returns false, and changes nothing, unless at most t changes from `first` on give a codeword.
  bool correct(std::uint8_t* packed, std::size_t first, std::size_t bits) const;

 private:
  // Without its top term.
  BchDecoder::Remainder generator(unsigned m) const;

  std::vector<std::uint16_t> powers_;
  std::vector<std::uint16_t> logarithms_;
  std::array<BchDecoder::Remainder, 256> byte_steps_{};
  BchDecoder decoder_;
};

}  // namespace parifold
