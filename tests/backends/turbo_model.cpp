#include "backends/turbo_model.hpp"

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/turbo/turbo_windows.hpp"

namespace parifold::test {
namespace {

using namespace turbo;
using Metrics = std::array<int, LTE_STATES>;

int times_fraction(int a, int b) { return (a * b + (1 << 14)) >> 15; }

class Constituent {
 public:
  Constituent(const cpu::TurboWindows& windows, bool log_map)
      : windows_(windows),
        log_map_(log_map),
        alpha_starts_(windows.count),
        beta_starts_(windows.count) {}

  // With the tail's steps at the end.
  std::vector<int> inputs;
  std::vector<int> parities;

  std::vector<int> extrinsics() {
    const std::size_t rows = windows_.rows;
    const std::size_t warm_up = windows_.warm_up;
    const std::size_t k = rows * windows_.count;
    const auto alpha_starts = alpha_starts_;
    const auto beta_starts = beta_starts_;
    Metrics known{};
    std::fill(known.begin() + 1, known.end(), cpu::kImpossibleState);

    std::vector<int> result(k);
    for (std::size_t window = 0; window < windows_.count; ++window) {
      const std::size_t first = window * rows;
      const std::size_t end = first + rows;
      std::vector<Metrics> alphas = {window == 0 ? known : alpha_starts[window - 1]};
      for (std::size_t i = window == 0 ? 0 : first - warm_up; i < end; ++i)
        alphas.push_back(forward(alphas.back(), i));
      alphas.erase(alphas.begin(), alphas.end() - static_cast<std::ptrdiff_t>(rows) - 1);
      alpha_starts_[window] = alphas[rows - warm_up];

      Metrics beta = end == k ? known : beta_starts[window + 1];
      for (std::size_t i = end + (end == k ? kTailSteps : warm_up); i > first; --i) {
        if (i == first + warm_up) beta_starts_[window] = beta;
        if (i <= end) result[i - 1] = extrinsic(alphas[i - 1 - first], beta, i - 1);
        beta = backward(beta, i - 1);
      }
    }
    return result;
  }

 private:
  int either(int a, int b) const {
    const int left = log_map_ ? std::max(52 - std::abs(a - b), 0) : 0;
    return std::max(a, b) + times_fraction(left * left, 132);
  }

  int gain(std::size_t step, unsigned state, unsigned bit) const {
    return (bit == 0 ? inputs[step] : 0) +
           (parity(lte_trellis(), state, bit) == 0 ? parities[step] : 0);
  }

  Metrics forward(const Metrics& alpha, std::size_t step) const {
    Metrics next{};
    for (unsigned state = 0; state < LTE_STATES; ++state) {
      for (unsigned bit = 0; bit < 2; ++bit) {
        int& total = next[next_state(lte_trellis(), state, bit)];
        const int path = alpha[state] + gain(step, state, bit);
        total = state % 2 == 0 ? path : either(total, path);
      }
    }
    return next;
  }

  Metrics backward(const Metrics& beta, std::size_t step) const {
    Metrics previous{};
    for (unsigned state = 0; state < LTE_STATES; ++state) {
      previous[state] = either(beta[next_state(lte_trellis(), state, 0)] + gain(step, state, 0),
                               beta[next_state(lte_trellis(), state, 1)] + gain(step, state, 1));
    }
    return previous;
  }

  int extrinsic(const Metrics& alpha, const Metrics& beta, std::size_t step) const {
    std::array<int, 2> totals{};
    for (unsigned state = 0; state < LTE_STATES; ++state) {
      for (unsigned bit = 0; bit < 2; ++bit) {
        const int path =
            alpha[state] + gain(step, state, bit) + beta[next_state(lte_trellis(), state, bit)];
        totals[bit] = state == 0 ? path : either(totals[bit], path);
      }
    }
    return totals[0] - totals[1] - inputs[step];
  }

  const cpu::TurboWindows& windows_;
  bool log_map_;
  std::vector<Metrics> alpha_starts_;
  std::vector<Metrics> beta_starts_;
};

}  // namespace

std::vector<int> windowed_turbo_posteriors(const CodeBlock& block, const TurboRules& rules,
                                           std::size_t lanes, std::span<const int> values) {
  const std::size_t k = block.k;
  const cpu::TurboWindows windows(block, lanes);
  std::array codes = {Constituent(windows, rules.log_map), Constituent(windows, rules.log_map)};
  std::vector<int> handed_over(k);
  std::vector<int> posteriors(k);
  for (std::size_t i = 0; i < k; ++i) handed_over[i] = values[3 * i];

  for (std::size_t half = 0; half < 2 * rules.iterations; ++half) {
    const std::size_t encoder = half % 2;
    const auto bit_at = [&](std::size_t step) {
      return encoder == 0 ? step : block.interleaver[step];
    };
    Constituent& code = codes[encoder];
    code.inputs.clear();
    code.parities.clear();
    for (std::size_t i = 0; i < k + kTailSteps; ++i) {
      code.inputs.push_back(i < k ? handed_over[bit_at(i)]
                                  : values[tail_input(lte_trellis(), k, encoder, i - k)]);
      code.parities.push_back(values[parity_variable(lte_trellis(), k, encoder, i)]);
    }
    const std::vector<int> extrinsics = code.extrinsics();
    for (std::size_t i = 0; i < k; ++i) {
      const int scaled =
          times_fraction(extrinsics[i], std::min(static_cast<int>(rules.scale * 32768), 32767));
      handed_over[bit_at(i)] =
          std::clamp<int>(values[3 * bit_at(i)] + scaled, -cpu::kLargestInput, cpu::kLargestInput);
      posteriors[bit_at(i)] = code.inputs[i] + extrinsics[i];
    }
  }
  return posteriors;
}

}  // namespace parifold::test
