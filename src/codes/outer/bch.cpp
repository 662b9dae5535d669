#include "codes/outer/bch.hpp"

#include <span>

namespace parifold {
namespace {

// For m = 14, 15 and 16: g_1 of EN 302 307-1 Tables 6b and 6a, and of EN 302 307-2.
constexpr std::array<std::uint32_t, 3> kPrimitive = {0x402B, 0x802D, 0x1002D};

}  // namespace

Bch::Bch(unsigned m, unsigned t)
    : powers_((1U << m) - 1),
      logarithms_(1U << m),
      decoder_{.t = t,
               .parity_bits = m * t,
               .order = (1U << m) - 1,
               .powers = powers_.data(),
               .logarithms = logarithms_.data(),
               .byte_steps = byte_steps_.data()} {
  std::uint32_t element = 1;
  for (std::size_t exponent = 0; exponent < powers_.size(); ++exponent) {
    powers_[exponent] = static_cast<std::uint16_t>(element);
    logarithms_[element] = static_cast<std::uint16_t>(exponent);
    element = element << 1 ^ (element >> (m - 1) != 0 ? kPrimitive.at(m - 14) : 0);
  }
  byte_steps_[1] = generator(m);
  for (unsigned byte = 0; byte < 256; ++byte) {
    BchDecoder::Remainder step{};
    for (unsigned mask = 0x80; mask != 0; mask >>= 1)
      step.shift_and_add(1, byte_steps_[step.bit_from_top(0) != ((byte & mask) != 0) ? 1 : 0]);
    byte_steps_[byte] = step;
  }
}

// Its roots are the first t odd powers and their conjugates, which in these fields all differ.
BchDecoder::Remainder Bch::generator(unsigned m) const {
  std::vector<std::uint16_t> coefficients = {1};
  for (std::uint32_t odd = 1; odd < 2 * t(); odd += 2) {
    for (unsigned conjugate = 0; conjugate < m; ++conjugate) {
      coefficients.push_back(0);
      for (std::size_t i = coefficients.size() - 1; i > 0; --i)
        coefficients[i] ^= decoder_.product(coefficients[i - 1], decoder_.power(odd << conjugate));
    }
  }
  BchDecoder::Remainder generator{};
  for (std::size_t i = 0; i < parity_bits(); ++i)
    generator.words[i / 64] |= std::uint64_t{coefficients[i + 1]} << (63 - i % 64);
  return generator;
}

void Bch::end_with_parity(std::uint8_t* packed, std::size_t bits) const {
  const std::size_t first = bits - parity_bits();
  const BchDecoder::Remainder remainder = decoder_.remainder_of(packed, first);
  for (std::uint32_t i = 0; i < parity_bits(); ++i)
    set_bit(packed, first + i, remainder.bit_from_top(i));
}

bool Bch::correct(std::uint8_t* packed, std::size_t first, std::size_t bits) const {
  const BchDecoder::Locator locator = decoder_.locator_of(decoder_.remainder_of(packed, bits));
  if (locator.degree > t()) return false;
  std::array<std::uint32_t, BchDecoder::kMostErrors> wrong{};
  std::size_t found = 0;
  const auto end = static_cast<std::uint32_t>(bits);
  decoder_.find_wrong_bits(locator, end, static_cast<std::uint32_t>(first), end,
                           [&](std::uint32_t bit) { wrong[found++] = bit; });
  if (found != locator.degree) return false;
  for (const std::size_t bit : std::span(wrong).first(found))
    set_bit(packed, bit, !get_bit(packed, bit));
  return true;
}

}  // namespace parifold
