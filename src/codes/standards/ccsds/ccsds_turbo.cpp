#include "codes/standards/ccsds/ccsds_turbo.hpp"

#include <array>
#include <map>
#include <mutex>

namespace parifold::ccsds {
namespace {

// 6.3 g), with the bits counted from 0.
std::span<const std::uint16_t> permutation(std::uint32_t k) {
  constexpr std::array<std::uint32_t, 4> kPrimes = {31, 37, 43, 47};
  static std::mutex mutex;
  static std::map<std::uint32_t, std::vector<std::uint16_t>> known;
  const std::lock_guard lock(mutex);
  std::vector<std::uint16_t>& table = known[k];
  const std::uint32_t k2 = k / 8;
  for (auto s = static_cast<std::uint32_t>(table.size()); s < k; ++s) {
    const std::uint32_t m = s % 2;
    const std::uint32_t i = s / (2 * k2);
    const std::uint32_t t = (19 * i + 1) % 4;
    const std::uint32_t c = (kPrimes[t] * (s / 2 - i * k2) + 21 * m) % k2;
    table.push_back(static_cast<std::uint16_t>(2 * (t + 4 * c) + 1 - m));
  }
  return table;
}

}  // namespace

CodeBlock turbo_block(std::uint32_t k, std::uint32_t bits_in_a_step) {
  const common::Trellis trellis = common::ccsds_trellis(std::max(bits_in_a_step, 3U) - 1);
  CodeBlock block{.k = k,
                  .variables = static_cast<std::uint32_t>(turbo_variables(trellis, k)),
                  .trellis = trellis,
                  .interleaver = permutation(k)};
  if (bits_in_a_step != 2) {
    send_variables_from(0, block);
    return block;
  }
  // Rate 1/2 sends the two encoders' parity in turn.
  std::vector<std::uint16_t> order;
  for (std::uint32_t step = 0; step < k + trellis.memory; ++step) {
    order.push_back(static_cast<std::uint16_t>(input_variable(trellis, step)));
    order.push_back(static_cast<std::uint16_t>(parity_variable(trellis, k, step % 2, step)));
  }
  block.sent = static_cast<std::uint32_t>(order.size());
  block.order = SendingOrder(std::move(order));
  return block;
}

}  // namespace parifold::ccsds
