#include "backends/cpu/turbo/turbo_windows.hpp"

namespace parifold::cpu {
namespace {

// Shorter windows, or a shorter warm-up, cost error rate where the parity is heavily punctured.
constexpr std::size_t kLeastRows = 64;
constexpr std::size_t kWarmUp = 64;

}  // namespace

std::size_t TurboWindows::count_for(std::size_t k, std::size_t lanes) {
  std::size_t count = lanes;
  while (count > 1 && (k % count != 0 || k / count < kLeastRows)) count /= 2;
  return count;
}

TurboWindows::TurboWindows(const CodeBlock& block, std::size_t lanes)
    : count(count_for(block.k, lanes)), rows(block.k / count), warm_up(count > 1 ? kWarmUp : 0) {
  const auto link = [&](std::size_t decoder, std::size_t to, std::size_t from) {
    RowSource& source = sources[decoder][to % rows];
    source.row = static_cast<std::uint16_t>(from % rows);
    for (std::size_t first = 0; first < lanes; first += count) {
      for (std::size_t byte = 0; byte < 2; ++byte) {
        source.bytes[2 * (first + to / rows) + byte] =
            static_cast<std::uint8_t>(2 * (first + from / rows) + byte);
      }
    }
  };
  for (auto& of_decoder : sources) of_decoder.resize(rows);
  for (std::size_t step = 0; step < block.k; ++step) {
    link(0, block.interleaver[step], step);
    link(1, step, block.interleaver[step]);
  }
}

}  // namespace parifold::cpu
