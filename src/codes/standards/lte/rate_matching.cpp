#include "codes/standards/lte/rate_matching.hpp"

#include <array>
#include <optional>

#include "codes/standards/circular_buffer.hpp"
#include "core/bits.hpp"

namespace parifold {
namespace {

constexpr std::uint32_t kSubBlockColumns = 32;
// Table 5.1.4-1.
constexpr std::array<std::uint8_t, kSubBlockColumns> kColumnOrder = {
    0, 16, 8, 24, 4, 20, 12, 28, 2, 18, 10, 26, 6, 22, 14, 30,
    1, 17, 9, 25, 5, 21, 13, 29, 3, 19, 11, 27, 7, 23, 15, 31};

std::uint32_t rows_of(std::uint32_t k) {
  return static_cast<std::uint32_t>(ceil_div(k + 4, kSubBlockColumns));
}

// Returns nothing for a null bit: the interleaver's padding, or a filler in the first two streams.
std::optional<std::uint16_t> variable_at(const CodeBlock& block, std::uint32_t place) {
  const std::uint32_t rows = rows_of(block.k);
  const std::uint32_t stream_size = rows * kSubBlockColumns;
  const std::uint32_t stream = place < stream_size ? 0 : 1 + (place - stream_size) % 2;
  const std::uint32_t index = place < stream_size ? place : (place - stream_size) / 2;
  const std::uint32_t padded =
      (kColumnOrder[index / rows] + kSubBlockColumns * (index % rows) + (stream == 2 ? 1 : 0)) %
      stream_size;
  const std::uint32_t padding = stream_size - (block.k + 4);
  if (padded < padding + (stream == 2 ? 0 : block.fillers)) return std::nullopt;
  return static_cast<std::uint16_t>(3 * (padded - padding) + stream);
}

}  // namespace

std::uint32_t lte_buffer_size(std::uint32_t k) { return 3 * kSubBlockColumns * rows_of(k); }

void set_lte_sending_order(CodeBlock& block, std::uint32_t ncb, std::uint32_t rv) {
  const std::size_t rows = rows_of(block.k);
  const std::size_t k0 = rows * (2 * ceil_div(ncb, 8 * rows) * rv + 2) % ncb;
  set_circular_buffer(block, ncb, k0,
                      [&](std::uint32_t place) { return variable_at(block, place); });
}

}  // namespace parifold
