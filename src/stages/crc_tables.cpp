#include "stages/crc_tables.hpp"

#include <utility>

namespace parifold {

std::vector<CrcPowers> make_crc_powers() {
  std::vector<CrcPowers> tables(kCrcKinds);
  for (std::size_t kind = 1; kind < kCrcKinds; ++kind) {
    const auto crc = static_cast<Crc>(kind);
    std::uint32_t step = 1U << (32 - length_of(crc));
    const std::uint32_t one = step;
    for (int bit = 0; bit < 8; ++bit) step = times_x(step, polynomial_of(crc));
    for (std::uint32_t* const table : {tables[kind].low, tables[kind].high}) {
      std::uint32_t power = one;
      for (std::uint32_t n = 0; n < kCrcPowers; ++n) {
        table[n] = power;
        power = crc_product(crc, power, step);
      }
      step = power;
    }
  }
  return tables;
}

std::vector<std::uint32_t> make_crc_weights(Crc crc) {
  constexpr std::size_t kLargestBlock = 8448;
  std::vector<std::uint32_t> weights(kLargestBlock);
  std::uint32_t power = 1U << (32 - length_of(crc));
  for (std::size_t bit = kLargestBlock; bit-- > 0;)
    weights[bit] = std::exchange(power, times_x(power, polynomial_of(crc)));
  return weights;
}

}  // namespace parifold
