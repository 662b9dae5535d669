#include "backends/cpu/turbo/turbo_windows.hpp"

#include <map>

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
  std::array<std::vector<LaneShuffle>, 2> of_rows;
  const auto link = [&](std::size_t decoder, std::size_t to, std::size_t from) {
    sources[decoder][to % rows].row = static_cast<std::uint16_t>(from % rows);
    for (std::size_t first = 0; first < lanes; first += count) {
      const std::size_t lane = first + from / rows;
      for (std::size_t byte = 0; byte < 2; ++byte) {
        of_rows[decoder][to % rows].bytes[2 * (first + to / rows) + byte] =
            static_cast<std::uint8_t>(lane / 8 * 0x80 + lane % 8 * 2 + byte);
      }
    }
  };
  for (std::size_t decoder = 0; decoder < 2; ++decoder) {
    sources[decoder].resize(rows);
    of_rows[decoder].resize(rows);
  }
  for (std::size_t step = 0; step < block.k; ++step) {
    link(0, block.interleaver[step], step);
    link(1, step, block.interleaver[step]);
  }
  std::map<LaneShuffle, std::size_t> numbers;
  for (std::size_t decoder = 0; decoder < 2; ++decoder) {
    for (std::size_t row = 0; row < rows; ++row) {
      const auto [known, is_new] = numbers.try_emplace(of_rows[decoder][row], shuffles.size());
      if (is_new) shuffles.push_back(known->first);
      sources[decoder][row].shuffle = static_cast<std::uint16_t>(known->second);
    }
  }
}

}  // namespace parifold::cpu
