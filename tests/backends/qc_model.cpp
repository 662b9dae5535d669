#include "backends/qc_model.hpp"

#include <algorithm>
#include <cstdlib>

#include "plan/ldpc/adaptive_rule.h"

namespace parifold::test {
namespace {

int saturated(int value) { return std::clamp(value, -128, 127); }

// In 32768ths.
int scale_for(const ByteRules& rules, const std::vector<int>& incoming) {
  if (rules.reach == 0) return rules.scale;
  int sum = 0;
  int greatest = 0;
  for (const int value : incoming) {
    const int weakness = std::max(rules.reach - std::abs(value), 0);
    sum += weakness;
    greatest = std::max(greatest, weakness);
  }
  const float scale = static_cast<float>(rules.scale) / 32768;
  const float whole = std::min(16384 * scale, 16319.0F);
  const float slope = common::adaptive_slope(incoming.size());
  const int for_a_step = 65535 / rules.reach * static_cast<int>(whole * slope) >> 16;
  const int factor = static_cast<int>(whole * (common::adaptive_start(scale) + slope)) -
                     std::min(sum - 2 * greatest + rules.reach, 255) * for_a_step;
  return 2 * std::clamp(factor, static_cast<int>(whole / 8), static_cast<int>(whole));
}

// Replaces the messages, and returns what each variable's posterior would be after this check
// alone.
std::vector<int> update_check(const ByteRules& rules, std::vector<int> posteriors, bool odd,
                              std::vector<int>& messages) {
  messages.resize(posteriors.size());
  std::vector<int> incoming(posteriors.size());
  for (std::size_t j = 0; j < posteriors.size(); ++j)
    incoming[j] = saturated(posteriors[j] - messages[j]);
  const int scale = scale_for(rules, incoming);
  for (std::size_t j = 0; j < incoming.size(); ++j) {
    int least = 128;
    bool negative = odd;
    for (std::size_t other = 0; other < incoming.size(); ++other) {
      if (other == j) continue;
      least = std::min(least, std::abs(incoming[other]));
      negative ^= incoming[other] < 0;
    }
    const int size = std::max(((least * scale + (1 << 14)) >> 15) - rules.offset, 0);
    const int sign = negative ? -1 : 1;
    if (rules.reach == 0) {
      messages[j] = sign * std::min(size, std::max(127 - std::abs(incoming[j]), 0));
      posteriors[j] = incoming[j] + messages[j];
    } else {
      const int change =
          saturated(posteriors[j] + saturated(sign * size - messages[j])) - posteriors[j];
      messages[j] += change;
      posteriors[j] += change;
    }
  }
  return posteriors;
}

}  // namespace

std::vector<int> byte_min_sum(const QuasiCyclic& matrix, const RowOrder& order,
                              const ByteRules& rules, std::vector<int> values,
                              const Bits& syndrome) {
  const std::vector<int> priors = values;
  std::vector<std::vector<int>> messages(matrix.checks());
  std::vector<std::vector<std::uint32_t>> variables(matrix.z);
  std::vector<std::vector<int>> results(matrix.z);
  for (std::size_t visit = 0; visit < rules.iterations * matrix.rows.size(); ++visit) {
    const std::size_t row = order[visit % order.size()];
    const auto& circulants = matrix.rows[row];
    const std::vector<int> before = values;
    for (std::size_t lane = 0; lane < matrix.z; ++lane) {
      matrix.list_variables(row, lane, variables[lane]);
      std::vector<int> posteriors;
      for (const std::uint32_t variable : variables[lane]) posteriors.push_back(before[variable]);
      // An absent variable is one that is certainly 0.
      posteriors.resize(circulants.size(), 127);
      const std::size_t check = matrix.check(row, lane);
      messages[check].resize(variables[lane].size());
      results[lane] = update_check(rules, posteriors, syndrome[check] != 0, messages[check]);
    }
    for (std::size_t j = 0; j < circulants.size(); ++j) {
      const bool adds = j > 0 && circulants[j].column == circulants[j - 1].column;
      for (std::size_t lane = 0; lane < matrix.z; ++lane) {
        if (j == variables[lane].size()) continue;
        const std::uint32_t variable = variables[lane][j];
        values[variable] =
            adds ? saturated(values[variable] + saturated(results[lane][j] - before[variable]))
                 : results[lane][j];
      }
    }
    for (std::size_t i = 0; row == order.back() && i < values.size(); ++i) {
      if (std::abs(priors[i]) == 127) values[i] = priors[i];
    }
  }
  return values;
}

}  // namespace parifold::test
