#include "codes/outer/crc.hpp"

#include <utility>

#include "core/bits.hpp"

namespace parifold {
namespace {

void fill_tables(Crc crc, CrcTables& tables) {
  tables.polynomial = polynomial_of(crc);
  tables.length = length_of(crc);
  const auto times_x8 = [&](std::uint32_t remainder) {
    for (int bit = 0; bit < 8; ++bit) remainder = times_x(remainder, tables.polynomial);
    return remainder;
  };
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte << 24;
    for (auto& steps : tables.byte_steps) steps[byte] = remainder = times_x8(remainder);
  }
  const std::uint32_t one = 1U << (32 - tables.length);
  std::uint32_t step = times_x8(one);
  for (std::uint32_t* const powers : {tables.low_powers, tables.high_powers}) {
    std::uint32_t power = one;
    for (std::uint32_t n = 0; n < CRC_POWERS; ++n)
      powers[n] = std::exchange(power, common::crc_product(&tables, power, step));
    step = power;
  }
}

}  // namespace

std::span<const CrcTables> crc_tables() {
  static const std::vector<CrcTables> all = [] {
    std::vector<CrcTables> tables(kCrcKinds);
    for (std::size_t kind = 1; kind < kCrcKinds; ++kind)
      fill_tables(static_cast<Crc>(kind), tables[kind]);
    return tables;
  }();
  return all;
}

std::vector<std::uint32_t> make_crc_weights(Crc crc) {
  constexpr std::size_t kLargestBlock = 8448;
  std::vector<std::uint32_t> weights(kLargestBlock);
  std::uint32_t power = 1U << (32 - length_of(crc));
  for (std::size_t bit = kLargestBlock; bit-- > 0;)
    weights[bit] = std::exchange(power, times_x(power, polynomial_of(crc)));
  return weights;
}

std::uint32_t crc_of(Crc crc, const std::uint8_t* packed, std::size_t bits) {
  if (crc == Crc::none) return 0;
  const auto& steps = crc_tables()[static_cast<std::size_t>(crc)].byte_steps;
  std::uint32_t remainder = crc == Crc::ccsds16 ? 0xFFFF0000 : 0;
  std::size_t byte = 0;
  for (; byte + 8 <= bits / 8; byte += 8) {
    std::uint32_t next = 0;
    for (unsigned i = 0; i < 8; ++i)
      next ^= steps[7 - i][packed[byte + i] ^ (i < 4 ? remainder >> (24 - 8 * i) & 0xFF : 0)];
    remainder = next;
  }
  for (; byte < bits / 8; ++byte)
    remainder = remainder << 8 ^ steps[0][remainder >> 24 ^ packed[byte]];
  for (std::size_t bit = bits / 8 * 8; bit < bits; ++bit) {
    remainder = times_x(remainder ^ (get_bit(packed, bit) ? 1U << 31 : 0), polynomial_of(crc));
  }
  return remainder >> (32 - length_of(crc));
}

void end_with_crc(Crc crc, std::uint8_t* packed, std::size_t bits) {
  const std::uint32_t value = crc_of(crc, packed, bits - length_of(crc));
  for (unsigned i = 0; i < length_of(crc); ++i)
    set_bit(packed, bits - 1 - i, (value >> i & 1) != 0);
}

}  // namespace parifold
