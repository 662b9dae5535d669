#include "codes/standards/lte/rate_matching.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <optional>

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

// The whole of a block's circular buffer.
struct CircularBuffer {
  SendingOrder order;
  std::vector<std::uint32_t> null_places;

  explicit CircularBuffer(const CodeBlock& block) {
    std::vector<std::uint16_t> variables;
    for (std::uint32_t place = 0; place < lte_buffer_size(block.k); ++place) {
      const auto variable = variable_at(block, place);
      variable ? variables.push_back(*variable) : null_places.push_back(place);
    }
    order = SendingOrder(std::move(variables));
  }

  std::uint32_t bits_before(std::uint32_t place) const {
    return place - (std::ranges::lower_bound(null_places, place) - null_places.begin());
  }
};

// The standard's transport blocks have no fillers, so their few buffers are kept.
const CircularBuffer& buffer_without_fillers(const CodeBlock& block) {
  static std::mutex mutex;
  static std::map<std::uint32_t, CircularBuffer> buffers;
  const std::lock_guard lock(mutex);
  return buffers.try_emplace(block.k, block).first->second;
}

}  // namespace

std::uint32_t lte_buffer_size(std::uint32_t k) { return 3 * kSubBlockColumns * rows_of(k); }

void set_lte_sending_order(CodeBlock& block, std::uint32_t ncb, std::uint32_t rv) {
  const std::size_t rows = rows_of(block.k);
  const auto k0 = static_cast<std::uint32_t>(rows * (2 * ceil_div(ncb, 8 * rows) * rv + 2) % ncb);
  std::optional<CircularBuffer> own;
  const CircularBuffer& buffer =
      block.fillers == 0 ? buffer_without_fillers(block) : own.emplace(block);
  block.order = buffer.order.cut_to(buffer.bits_before(ncb));
  block.start = buffer.bits_before(k0) % std::max(block.order.size(), 1U);
}

}  // namespace parifold
