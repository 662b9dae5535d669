#include "codes/outer/bch.hpp"

#include <array>
#include <vector>

#include "core/bits.hpp"

namespace parifold {
namespace {

// For m = 14, 15 and 16: g_1 of EN 302 307-1 Tables 6b and 6a, and of EN 302 307-2.
constexpr std::array<std::uint32_t, 3> kPrimitive = {0x402B, 0x802D, 0x1002D};

}  // namespace

Bch::Bch(unsigned m, unsigned t) {
  common::BchTables& tables = *tables_;
  tables.t = t;
  tables.parity_bits = m * t;
  tables.order = (1U << m) - 1;
  for (std::uint32_t exponent = 0, element = 1; exponent < tables.order; ++exponent) {
    tables.powers[exponent] = static_cast<std::uint16_t>(element);
    tables.logarithms[element] = static_cast<std::uint16_t>(exponent);
    element = element << 1 ^ (element >> (m - 1) != 0 ? kPrimitive.at(m - 14) : 0);
  }
  tables.byte_steps[1] = generator(m);
  for (unsigned byte = 0; byte < 256; ++byte) {
    common::BchRemainder step{};
    for (unsigned mask = 0x80; mask != 0; mask >>= 1)
      shift_and_add(&step, 1,
                    tables.byte_steps[bit_from_top(&step, 0) != ((byte & mask) != 0) ? 1 : 0]);
    tables.byte_steps[byte] = step;
  }
}

// Its roots are the first t odd powers and their conjugates, which in these fields all differ.
common::BchRemainder Bch::generator(unsigned m) const {
  std::vector<std::uint16_t> coefficients = {1};
  for (std::uint32_t odd = 1; odd < 2 * tables_->t; odd += 2) {
    for (unsigned conjugate = 0; conjugate < m; ++conjugate) {
      coefficients.push_back(0);
      for (std::size_t i = coefficients.size() - 1; i > 0; --i)
        coefficients[i] ^=
            field_product(&tables(), coefficients[i - 1], field_power(&tables(), odd << conjugate));
    }
  }
  common::BchRemainder generator{};
  for (std::size_t i = 0; i < parity_bits(); ++i)
    generator.words[i / 64] |= std::uint64_t{coefficients[i + 1]} << (63 - i % 64);
  return generator;
}

void Bch::end_with_parity(std::uint8_t* packed, std::size_t bits) const {
  const auto first = static_cast<std::uint32_t>(bits - parity_bits());
  const common::BchRemainder remainder = bch_remainder(&tables(), packed, first);
  for (std::uint32_t i = 0; i < parity_bits(); ++i)
    set_bit(packed, first + i, bit_from_top(&remainder, i));
}

}  // namespace parifold
