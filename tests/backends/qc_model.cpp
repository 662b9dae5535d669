#include "backends/qc_model.hpp"

#include <algorithm>
#include <cstdlib>

namespace parifold::test {
namespace {

int saturated(int value) { return std::clamp(value, -128, 127); }

// Replaces the messages, and returns what each variable's posterior would be after this check
// alone.
std::vector<int> update_check(const ByteRules& rules, std::vector<int> posteriors, bool odd,
                              std::vector<int>& messages) {
  messages.resize(posteriors.size());
  for (std::size_t j = 0; j < posteriors.size(); ++j)
    posteriors[j] = saturated(posteriors[j] - messages[j]);
  const std::vector<int> incoming = posteriors;
  for (std::size_t j = 0; j < incoming.size(); ++j) {
    int least = 128;
    bool negative = odd;
    for (std::size_t other = 0; other < incoming.size(); ++other) {
      if (other == j) continue;
      least = std::min(least, std::abs(incoming[other]));
      negative ^= incoming[other] < 0;
    }
    const int size = std::min(((least * rules.scale + (1 << 14)) >> 15) - rules.offset,
                              127 - std::abs(incoming[j]));
    messages[j] = (negative ? -1 : 1) * std::max(size, 0);
    posteriors[j] += messages[j];
  }
  return posteriors;
}

}  // namespace

std::vector<int> byte_min_sum(const QuasiCyclic& matrix, const ByteRules& rules,
                              std::vector<int> values, const Bits& syndrome) {
  std::vector<std::vector<int>> messages(matrix.checks());
  std::vector<std::vector<std::uint32_t>> variables(matrix.z);
  std::vector<std::vector<int>> results(matrix.z);
  for (std::size_t visit = 0; visit < rules.iterations * matrix.rows.size(); ++visit) {
    const std::size_t row = visit % matrix.rows.size();
    const auto& circulants = matrix.rows[row];
    const std::vector<int> before = values;
    for (std::size_t lane = 0; lane < matrix.z; ++lane) {
      matrix.list_variables(row, lane, variables[lane]);
      std::vector<int> posteriors;
      for (const std::uint32_t variable : variables[lane]) posteriors.push_back(before[variable]);
      // An absent variable is one that is certainly 0.
      posteriors.resize(circulants.size(), 127);
      const std::size_t check = matrix.check(row, lane);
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
  }
  return values;
}

}  // namespace parifold::test
