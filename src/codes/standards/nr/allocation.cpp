#include "codes/standards/nr/allocation.hpp"

#include <algorithm>
#include <bit>

#include "core/bits.hpp"

namespace parifold::nr {
namespace {

// The tables' rates are whole numbers of this.
constexpr std::uint64_t kRateUnits = 2048;

// 5.1.3.2. `information` is N_info, and `rate` the code rate, both times kRateUnits.
std::uint32_t size_for(std::uint64_t information, std::uint64_t rate) {
  static const std::vector<int> small_sizes = [] {
    std::vector<int> sizes;
    for (const auto& row : table_numbers("nr_sizes", "small"))
      sizes.insert(sizes.end(), row.begin(), row.end());
    return sizes;
  }();
  if (information <= small_sizes.back() * kRateUnits) {
    const std::uint64_t bits = information / kRateUnits;
    const std::uint64_t step = std::max<std::uint64_t>(8, std::bit_floor(bits) >> 6);
    return *std::ranges::lower_bound(small_sizes, static_cast<int>(bits / step * step));
  }
  information -= 24 * kRateUnits;
  const std::uint64_t step = std::bit_floor(information) >> 5;
  const std::uint64_t bits =
      std::max<std::uint64_t>(3840, (information + step / 2) / step * step / kRateUnits);
  const std::uint64_t blocks = 4 * rate <= kRateUnits ? ceil_div(bits + 24, 3816)
                               : bits > 8424          ? ceil_div(bits + 24, 8424)
                                                      : 1;
  return static_cast<std::uint32_t>(round_up(bits + 24, 8 * blocks) - 24);
}

}  // namespace

const McsTables& mcs_tables() {
  static const McsTables tables("nr_mcs");
  return tables;
}

TransportSizes sizes_of_allocation(const CodeNumbers& parameters) {
  constexpr std::uint32_t kMostCountedElements = 156;
  const McsEntry entry = mcs_tables().entry(parameters);
  const std::uint32_t all = 12 * parameters.optional("symbols", 1, 14).value_or(14);
  const std::uint32_t taken = parameters.optional("dmrs", 0, 168).value_or(12) +
                              parameters.optional("overhead", 0, 168).value_or(0);
  if (taken >= all)
    parameters.refuse_name("dmrs and overhead take {} of a PRB's {} resource elements", taken, all);
  const std::uint32_t bits_in_an_element =
      parameters.required("prbs", 1, 275) * entry.qm * parameters.layers();
  TransportSizes sizes{.g = (all - taken) * bits_in_an_element, .qm = entry.qm};
  if (!entry.efficiency) return sizes;
  const std::uint64_t rate = *entry.efficiency;
  sizes.rate = static_cast<double>(rate) / kRateUnits;
  sizes.tbs =
      size_for(rate * std::min(all - taken, kMostCountedElements) * bits_in_an_element, rate);
  return sizes;
}

}  // namespace parifold::nr
