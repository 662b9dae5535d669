// Decoding a BCH code, on the host or on a GPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/bits.hpp"

namespace parifold {

// Its tables belong to a `Bch`, or are copies of those.
struct BchDecoder {
  static constexpr std::uint32_t kMostErrors = 12;
  using Polynomial = std::array<std::uint16_t, 2 * kMostErrors + 1>;

  // The highest power is the top bit of the first word.
  struct Remainder {
    std::array<std::uint64_t, 3> words;

    PARIFOLD_PORTABLE bool is_zero() const { return (words[0] | words[1] | words[2]) == 0; }
    PARIFOLD_PORTABLE bool bit_from_top(std::uint32_t index) const {
      return (words[index / 64] >> (63 - index % 64) & 1) != 0;
    }
    PARIFOLD_PORTABLE void shift_and_add(unsigned bits, const Remainder& other) {
      for (std::size_t i = 0; i < words.size(); ++i) {
        const std::uint64_t carry = i + 1 < words.size() ? words[i + 1] >> (64 - bits) : 0;
        words[i] = (words[i] << bits | carry) ^ other.words[i];
      }
    }
  };

  // Zero at the inverse of each wrong bit's power.
  struct Locator {
    Polynomial coefficients;
    std::uint32_t degree;
  };

  std::uint32_t t = 0;
  std::uint32_t parity_bits = 0;
  // The field's elements other than 0, and its tables.
  std::uint32_t order = 0;
  const std::uint16_t* powers = nullptr;
  const std::uint16_t* logarithms = nullptr;
  // The remainder of each byte.
  const Remainder* byte_steps = nullptr;

  PARIFOLD_PORTABLE std::uint16_t power(std::uint32_t exponent) const {
    return powers[exponent % order];
  }
  PARIFOLD_PORTABLE std::uint16_t product(std::uint16_t a, std::uint16_t b) const {
    return a == 0 || b == 0 ? 0 : power(logarithms[a] + logarithms[b]);
  }

  // Of the first `bits` packed bits, times x^parity_bits.
  PARIFOLD_PORTABLE Remainder remainder_of(const std::uint8_t* packed, std::size_t bits) const {
    Remainder remainder{};
    for (std::size_t byte = 0; byte < bits / 8; ++byte)
      remainder.shift_and_add(8, byte_steps[remainder.words[0] >> 56 ^ packed[byte]]);
    for (std::size_t bit = bits / 8 * 8; bit < bits; ++bit)
      remainder.shift_and_add(
          1, byte_steps[remainder.bit_from_top(0) != get_bit(packed, bit) ? 1 : 0]);
    return remainder;
  }

  // Berlekamp and Massey's algorithm.
  PARIFOLD_PORTABLE Locator locator_of(const Remainder& remainder) const {
    Polynomial locator = {1};
    if (remainder.is_zero()) return {locator, 0};
    const Polynomial syndromes = syndromes_of(remainder);
    Polynomial earlier = {1};
    std::uint16_t earlier_discrepancy = 1;
    std::uint32_t degree = 0;
    for (std::uint32_t step = 0, gap = 1; step < 2 * t; ++step, ++gap) {
      std::uint16_t discrepancy = 0;
      for (std::uint32_t i = 0; i <= degree; ++i)
        discrepancy ^= product(locator[i], syndromes[step - i]);
      if (discrepancy == 0) continue;
      const Polynomial before = locator;
      const std::uint16_t factor =
          product(discrepancy, power(order - logarithms[earlier_discrepancy]));
      for (std::uint32_t i = gap; i < locator.size(); ++i)
        locator[i] ^= product(factor, earlier[i - gap]);
      if (2 * degree > step) continue;
      degree = step + 1 - degree;
      earlier = before;
      earlier_discrepancy = discrepancy;
      gap = 0;
    }
    return {locator, degree};
  }

  // Chien's search, for a degree of at most t. Calls `visit` on each wrong bit from `first` to
  // before `end`, in a word of `bits`.
  template <class Visit>
  PARIFOLD_PORTABLE void find_wrong_bits(const Locator& locator, std::uint32_t bits,
                                         std::uint32_t first, std::uint32_t end,
                                         Visit visit) const {
    std::array<std::uint32_t, kMostErrors + 1> exponents{};
    for (std::uint32_t i = 1; i <= locator.degree; ++i)
      exponents[i] = (logarithms[locator.coefficients[i]] + i * (order + 1 + first - bits)) % order;
    for (std::uint32_t bit = first; bit < end && locator.degree != 0; ++bit) {
      std::uint16_t value = 1;
      for (std::uint32_t i = 1; i <= locator.degree; ++i) {
        if (locator.coefficients[i] != 0) value ^= powers[exponents[i]];
        exponents[i] += exponents[i] + i < order ? i : i - order;
      }
      if (value == 0) visit(bit);
    }
  }

  PARIFOLD_PORTABLE Polynomial syndromes_of(const Remainder& remainder) const {
    Polynomial syndromes{};
    for (std::uint32_t i = 0; i < parity_bits; ++i) {
      if (!remainder.bit_from_top(i)) continue;
      // This takes out the factor x^parity_bits that the remainder has.
      for (std::uint32_t j = 0; j < 2 * t; ++j) syndromes[j] ^= power((j + 1) * (order - 1 - i));
    }
    return syndromes;
  }
};

}  // namespace parifold
