#include "codes/outer/crc.hpp"

#include <array>

#include "core/bits.hpp"

namespace parifold {
namespace {

// What a byte adds to the remainder when 0 to 7 more bytes follow it.
using ByteSteps = std::array<std::array<std::uint32_t, 256>, 8>;

std::array<ByteSteps, kCrcKinds> make_byte_steps() {
  std::array<ByteSteps, kCrcKinds> tables{};
  for (std::size_t crc = 0; crc < tables.size(); ++crc) {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte << 24;
      for (auto& table : tables[crc]) {
        for (int bit = 0; bit < 8; ++bit)
          remainder = times_x(remainder, polynomial_of(static_cast<Crc>(crc)));
        table[byte] = remainder;
      }
    }
  }
  return tables;
}

}  // namespace

std::uint32_t crc_of(Crc crc, const std::uint8_t* packed, std::size_t bits) {
  if (crc == Crc::none) return 0;
  static const auto tables = make_byte_steps();
  const ByteSteps& steps = tables[static_cast<std::size_t>(crc)];
  std::uint32_t remainder = 0;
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
