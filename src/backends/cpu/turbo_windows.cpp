#include "backends/cpu/turbo_windows.hpp"

namespace parifold::cpu {
namespace {

// Shorter windows, or a shorter warm-up, cost error rate where the parity is heavily punctured.
constexpr std::size_t kLeastRows = 64;
constexpr std::size_t kWarmUp = 64;

std::size_t window_count(std::size_t k, std::size_t lanes) {
  std::size_t count = lanes;
  while (count > 1 && (k % count != 0 || k / count < kLeastRows)) count /= 2;
  return count;
}

}  // namespace

TurboWindows::TurboWindows(const TurboBlock& block, std::size_t lanes)
    : count(window_count(block.k, lanes)), rows(block.k / count), warm_up(count > 1 ? kWarmUp : 0) {
  const auto link = [&](std::size_t decoder, std::size_t to, std::size_t from) {
    RowSource& source = sources[decoder][to % rows];
    source.row = static_cast<std::uint16_t>(from % rows);
    source.bytes[2 * (to / rows)] = static_cast<std::uint8_t>(2 * (from / rows));
    source.bytes[2 * (to / rows) + 1] = static_cast<std::uint8_t>(2 * (from / rows) + 1);
  };
  for (auto& of_decoder : sources) of_decoder.resize(rows);
  for (std::size_t step = 0; step < block.k; ++step) {
    link(0, block.interleaver[step], step);
    link(1, step, block.interleaver[step]);
  }
}

}  // namespace parifold::cpu
