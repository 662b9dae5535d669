#include "core/crc.hpp"

#include <array>

#include "core/bits.hpp"

namespace parifold {
namespace {

constexpr auto kByteSteps = [] {
  std::array<std::array<std::uint32_t, 256>, kCrcKinds> tables{};
  for (std::size_t crc = 0; crc < tables.size(); ++crc) {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte << 24;
      for (int bit = 0; bit < 8; ++bit)
        remainder = times_x(remainder, polynomial_of(static_cast<Crc>(crc)));
      tables[crc][byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t crc_of(Crc crc, const std::uint8_t* packed, std::size_t bits) {
  if (crc == Crc::none) return 0;
  const auto index = static_cast<std::size_t>(crc);
  std::uint32_t remainder = 0;
  for (std::size_t byte = 0; byte < bits / 8; ++byte) {
    remainder = remainder << 8 ^ kByteSteps[index][remainder >> 24 ^ packed[byte]];
  }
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
