// DVB's outer code: a shortened binary BCH code, whose parity is appended as a CRC is.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace parifold {

class Bch {
 public:
  static constexpr std::size_t kMostErrors = 12;

  // Over the field of 2^m elements, m from 14 to 16. It corrects `t` errors.
  Bch(unsigned m, unsigned t);

  std::size_t t() const { return t_; }
  std::size_t parity_bits() const { return std::size_t{m_} * t_; }

  // Both take the first `bits` packed bits. Zeros at the start change nothing.
  // Overwrites the last of them with the parity of those before.
  void end_with_parity(std::uint8_t* packed, std::size_t bits) const;
  // Returns false, and changes nothing, unless at most t changes from `first` on give a codeword.
  bool correct(std::uint8_t* packed, std::size_t first, std::size_t bits) const;

 private:
  // The highest power is the top bit of the first word.
  using Remainder = std::array<std::uint64_t, 3>;
  using Polynomial = std::array<std::uint16_t, 2 * kMostErrors + 1>;

  void make_generator();
  void take_bit(Remainder& remainder, bool bit) const;
  // Of the bits times x^parity_bits.
  Remainder remainder_of(const std::uint8_t* packed, std::size_t bits) const;
  std::uint16_t power(std::size_t exponent) const { return powers_[exponent % powers_.size()]; }
  std::uint16_t product(std::uint16_t a, std::uint16_t b) const;
  // Returns its degree.
  std::size_t find_locator(const Remainder& remainder, Polynomial& locator) const;

  unsigned m_;
  unsigned t_;
  std::vector<std::uint16_t> powers_;
  std::vector<std::uint16_t> logarithms_;
  // Without its top term.
  Remainder generator_{};
  std::array<Remainder, 256> byte_steps_{};
};

}  // namespace parifold
