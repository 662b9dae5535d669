#include "backends/fixed_point_model.hpp"

#include <algorithm>
#include <cmath>

#include "backends/cpu/sparse/fixed_point.hpp"

namespace parifold::test {
namespace {

using namespace cpu;

int saturated(int value) { return std::clamp(value, -32768, 32767); }
int quantised(float value) {
  return static_cast<int>(std::lrint(std::clamp(value, -32767.F, 32767.F)));
}
int times_fraction(int a, int b) { return (a * b + (1 << 14)) >> 15; }

int box_plus(int a, int b) {
  const int near = std::max(kCorrectionReach - std::abs(a - b), 0);
  const int far = std::max(kCorrectionReach - (a + b), 0);
  const int near_squared = times_fraction(near, near);
  const int far_squared = times_fraction(far, far);
  return std::max(
      std::min(a, b) - times_fraction(near_squared - far_squared, near_squared + far_squared), 0);
}

int adapted_scale(const LdpcRules& rules, const std::vector<int>& incoming) {
  int sum = 0;
  int greatest = 0;
  for (const int value : incoming) {
    const int weakness = std::max(kAdaptiveReach - std::abs(value), 0);
    sum = saturated(sum + weakness);
    greatest = std::max(greatest, weakness);
  }
  const auto slope = static_cast<int>(common::adaptive_slope(incoming.size()) *
                                      (32768.0F * kWholeFactor / kAdaptiveReach));
  const int factor =
      quantised(rules.start * kWholeFactor) - times_fraction(sum - 2 * greatest, slope);
  return times_fraction(8 * std::clamp<int>(factor, kWholeFactor / 8, kWholeFactor),
                        quantised(rules.scale * 32768));
}

// The size of the message to edge `to`.
int message_size(const LdpcRules& rules, const std::vector<int>& incoming, std::size_t to) {
  if (incoming.size() == 1) return kLargestMessage;
  const auto magnitude = [&](std::size_t j) {
    return std::min<int>(std::abs(incoming[j]), kLargestMessage);
  };
  if (rules.check_rule != CheckRule::sum_product) {
    int least = kLargestMessage;
    for (std::size_t j = 0; j < incoming.size(); ++j)
      least = j == to ? least : std::min(least, magnitude(j));
    if (rules.check_rule == CheckRule::adaptive_min_sum)
      return times_fraction(2 * least, adapted_scale(rules, incoming));
    return std::max(times_fraction(least, quantised(rules.scale * 32768)) -
                        quantised(rules.offset * kLog2E * kStepsPerLog2),
                    0);
  }
  constexpr int kNone = -1;
  const auto join = [](int a, int b) { return a == kNone ? b : b == kNone ? a : box_plus(a, b); };
  int before = kNone;
  int after = kNone;
  for (std::size_t j = 0; j < to; ++j) before = join(before, magnitude(j) << kGuardBits);
  for (std::size_t j = incoming.size() - 1; j > to; --j)
    after = join(after, magnitude(j) << kGuardBits);
  return (join(before, after) + (1 << (kGuardBits - 1))) >> kGuardBits;
}

struct State {
  std::vector<int> posteriors;
  std::vector<int> messages;
};

void update_check(const LdpcPlan& plan, const NodeGroup& group, std::size_t member, bool odd,
                  State& state) {
  const auto edge = [&](std::size_t j) { return group.first_link + j * group.count + member; };
  std::vector<int> incoming(group.degree);
  for (std::size_t j = 0; j < group.degree; ++j) {
    incoming[j] = saturated(state.posteriors[plan.checks.links[edge(j)]] - state.messages[edge(j)]);
    odd ^= incoming[j] < 0;
  }
  for (std::size_t j = 0; j < group.degree; ++j) {
    int message = message_size(plan.rules, incoming, j) * (odd != (incoming[j] < 0) ? -1 : 1);
    if (!plan.rules.flooding) {
      const int posterior = saturated(incoming[j] + message);
      state.posteriors[plan.checks.links[edge(j)]] = posterior;
      message = posterior - incoming[j];
    }
    state.messages[edge(j)] = message;
  }
}

}  // namespace

int fixed_point_prior(float llr) {
  if (std::abs(llr) < 532) llr = std::clamp(llr, -40.0F, 40.0F);
  return quantised(llr * (kLog2E * kStepsPerLog2));
}

std::vector<int> fixed_point_posteriors(const LdpcPlan& plan, std::span<const float> llrs,
                                        std::span<const std::uint8_t> syndrome) {
  std::vector<int> priors(plan.n);
  std::ranges::transform(llrs, priors.begin(), fixed_point_prior);
  std::vector<int> degrees(plan.n);
  for (std::size_t edge = 0; edge < plan.edges; ++edge) ++degrees[plan.checks.links[edge]];
  State state{priors, std::vector<int>(plan.edges)};
  for (std::uint32_t iteration = 0; iteration < plan.rules.iterations; ++iteration) {
    for (const NodeGroup& group : plan.checks.groups) {
      for (std::size_t member = 0; member < group.count; ++member) {
        update_check(plan, group, member,
                     syndrome[plan.checks.nodes[group.first_node + member]] != 0, state);
      }
    }
    if (plan.rules.flooding) state.posteriors = priors;
    for (std::size_t edge = 0; plan.rules.flooding && edge < plan.edges; ++edge) {
      int& posterior = state.posteriors[plan.checks.links[edge]];
      posterior = saturated(posterior + state.messages[edge]);
    }
    for (std::size_t i = 0; i < plan.n; ++i) {
      if (std::abs(priors[i]) == 32767 && degrees[i] >= 8) state.posteriors[i] = priors[i];
    }
  }
  return state.posteriors;
}

}  // namespace parifold::test
