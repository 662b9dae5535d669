#include "codes/bch.hpp"

#include "core/bits.hpp"

namespace parifold {
namespace {

// For m = 14, 15 and 16: g_1 of EN 302 307-1 Tables 6b and 6a, and of EN 302 307-2.
constexpr std::array<std::uint32_t, 3> kPrimitive = {0x402B, 0x802D, 0x1002D};

template <class Words>
void shift_up(Words& words, unsigned bits) {
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = words[i] << bits | (i + 1 < words.size() ? words[i + 1] >> (64 - bits) : 0);
}

template <class Words>
void add(Words& words, const Words& other) {
  for (std::size_t i = 0; i < words.size(); ++i) words[i] ^= other[i];
}

template <class Words>
bool bit_from_top(const Words& words, std::size_t index) {
  return (words[index / 64] >> (63 - index % 64) & 1) != 0;
}

}  // namespace

Bch::Bch(unsigned m, unsigned t) : m_(m), t_(t), powers_((1U << m) - 1), logarithms_(1U << m) {
  std::uint32_t element = 1;
  for (std::size_t exponent = 0; exponent < powers_.size(); ++exponent) {
    powers_[exponent] = static_cast<std::uint16_t>(element);
    logarithms_[element] = static_cast<std::uint16_t>(exponent);
    element = element << 1 ^ (element >> (m - 1) != 0 ? kPrimitive.at(m - 14) : 0);
  }
  make_generator();
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (unsigned mask = 0x80; mask != 0; mask >>= 1)
      take_bit(byte_steps_[byte], (byte & mask) != 0);
  }
}

// Its roots are the first t odd powers and their conjugates, which in these fields all differ.
void Bch::make_generator() {
  std::vector<std::uint16_t> coefficients = {1};
  for (std::size_t odd = 1; odd < std::size_t{2} * t_; odd += 2) {
    for (unsigned conjugate = 0; conjugate < m_; ++conjugate) {
      coefficients.push_back(0);
      for (std::size_t i = coefficients.size() - 1; i > 0; --i)
        coefficients[i] ^= product(coefficients[i - 1], power(odd << conjugate));
    }
  }
  for (std::size_t i = 0; i < parity_bits(); ++i)
    generator_[i / 64] |= std::uint64_t{coefficients[i + 1]} << (63 - i % 64);
}

std::uint16_t Bch::product(std::uint16_t a, std::uint16_t b) const {
  return a == 0 || b == 0 ? 0 : power(std::size_t{logarithms_[a]} + logarithms_[b]);
}

void Bch::take_bit(Remainder& remainder, bool bit) const {
  const bool carry = bit_from_top(remainder, 0) != bit;
  shift_up(remainder, 1);
  if (carry) add(remainder, generator_);
}

Bch::Remainder Bch::remainder_of(const std::uint8_t* packed, std::size_t bits) const {
  Remainder remainder{};
  for (std::size_t byte = 0; byte < bits / 8; ++byte) {
    const Remainder& step = byte_steps_[remainder[0] >> 56 ^ packed[byte]];
    shift_up(remainder, 8);
    add(remainder, step);
  }
  for (std::size_t bit = bits / 8 * 8; bit < bits; ++bit) take_bit(remainder, get_bit(packed, bit));
  return remainder;
}

void Bch::end_with_parity(std::uint8_t* packed, std::size_t bits) const {
  const std::size_t first = bits - parity_bits();
  const Remainder remainder = remainder_of(packed, first);
  for (std::size_t i = 0; i < parity_bits(); ++i)
    set_bit(packed, first + i, bit_from_top(remainder, i));
}

// Berlekamp and Massey's algorithm.
std::size_t Bch::find_locator(const Remainder& remainder, Polynomial& locator) const {
  const std::size_t order = powers_.size();
  Polynomial syndromes{};
  for (std::size_t i = 0; i < parity_bits(); ++i) {
    if (!bit_from_top(remainder, i)) continue;
    // This takes out the factor x^parity_bits that the remainder has.
    for (std::size_t j = 0; j < std::size_t{2} * t_; ++j)
      syndromes[j] ^= power((j + 1) * (order - 1 - i));
  }
  locator = {1};
  Polynomial earlier = {1};
  std::uint16_t earlier_discrepancy = 1;
  std::size_t degree = 0;
  for (std::size_t step = 0, gap = 1; step < std::size_t{2} * t_; ++step, ++gap) {
    std::uint16_t discrepancy = 0;
    for (std::size_t i = 0; i <= degree; ++i)
      discrepancy ^= product(locator[i], syndromes[step - i]);
    if (discrepancy == 0) continue;
    const Polynomial before = locator;
    const std::uint16_t factor =
        product(discrepancy, power(order - logarithms_[earlier_discrepancy]));
    for (std::size_t i = gap; i < locator.size(); ++i)
      locator[i] ^= product(factor, earlier[i - gap]);
    if (2 * degree > step) continue;
    degree = step + 1 - degree;
    earlier = before;
    earlier_discrepancy = discrepancy;
    gap = 0;
  }
  return degree;
}

bool Bch::correct(std::uint8_t* packed, std::size_t first, std::size_t bits) const {
  const Remainder remainder = remainder_of(packed, bits);
  if (remainder == Remainder{}) return true;
  Polynomial locator;
  const std::size_t degree = find_locator(remainder, locator);
  if (degree > t_) return false;

  // Chien's search: the locator is zero at the inverse of each wrong bit's power.
  const std::size_t order = powers_.size();
  std::array<std::size_t, kMostErrors + 1> exponents{};
  for (std::size_t i = 1; i <= degree; ++i) exponents[i] = logarithms_[locator[i]];
  std::array<std::size_t, kMostErrors> wrong{};
  std::size_t found = 0;
  for (std::size_t bit = bits; bit-- > first && found < degree;) {
    std::uint16_t value = 1;
    for (std::size_t i = 1; i <= degree; ++i) {
      if (locator[i] != 0) value ^= powers_[exponents[i]];
      exponents[i] += exponents[i] < i ? order - i : -i;
    }
    if (value == 0) wrong[found++] = bit;
  }
  if (found != degree) return false;
  for (const std::size_t bit : std::span(wrong).first(found))
    set_bit(packed, bit, !get_bit(packed, bit));
  return true;
}

}  // namespace parifold
