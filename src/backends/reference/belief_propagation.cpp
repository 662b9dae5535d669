#include "backends/reference/belief_propagation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/bits.hpp"

namespace parifold::reference {
namespace {

constexpr float kCertain = std::numeric_limits<float>::infinity();

// The LLR of the sum of two bits, as min-sum has it.
float least_with_sign(float a, float b) {
  const float least = std::min(std::abs(a), std::abs(b));
  return (a < 0) != (b < 0) ? -least : least;
}

// The LLR of the sum of two bits: 2 atanh(tanh(a / 2) tanh(b / 2)), in a form that holds at any
// size.
float box_plus(float a, float b) {
  const float least = least_with_sign(a, b);
  if (std::isinf(a) || std::isinf(b)) return least;
  const float x = std::abs(a);
  const float y = std::abs(b);
  const float loss = std::log1p(std::exp(-std::abs(x - y))) - std::log1p(std::exp(-(x + y)));
  return std::copysign(std::max(std::abs(least) - loss, 0.0F), least);
}

}  // namespace

void BeliefPropagation::remove_checks() {
  checks_.clear();
  variables_.clear();
}

void BeliefPropagation::add_check(std::uint32_t row, std::span<const std::uint32_t> variables) {
  checks_.push_back({row, variables_.size(), variables.size()});
  variables_.insert(variables_.end(), variables.begin(), variables.end());
}

void BeliefPropagation::start(const LdpcRules& rules, std::span<const float> priors,
                              const std::uint8_t* syndrome) {
  rules_ = rules;
  priors_ = priors;
  syndrome_ = syndrome;
  posteriors_.assign(priors.begin(), priors.end());
  forget_messages();
}

void BeliefPropagation::iterate() {
  for (const Check& check : checks_) update(check);
  if (!rules_.flooding) return;
  posteriors_.assign(priors_.begin(), priors_.end());
  for (std::size_t edge = 0; edge < variables_.size(); ++edge)
    posteriors_[variables_[edge]] += messages_[edge];
}

std::uint32_t BeliefPropagation::unsatisfied(std::size_t rows) const {
  return static_cast<std::uint32_t>(std::ranges::count_if(
      checks_, [&](const Check& check) { return check.row < rows && !holds(check); }));
}

bool BeliefPropagation::syndrome_bit(const Check& check) const {
  return syndrome_ != nullptr && get_bit(syndrome_, check.row);
}

float BeliefPropagation::combine(float a, float b) const {
  return rules_.check_rule == CheckRule::sum_product ? box_plus(a, b) : least_with_sign(a, b);
}

float BeliefPropagation::scale_for(std::span<const float> incoming) const {
  if (rules_.check_rule != CheckRule::adaptive_min_sum) return rules_.scale;
  float sum = 0;
  float greatest = 0;
  for (const float value : incoming) {
    const float weakness = common::weakness_of(std::abs(value), ADAPTIVE_REACH);
    sum += weakness;
    greatest = std::max(greatest, weakness);
  }
  const auto degree = static_cast<std::uint32_t>(incoming.size());
  return rules_.scale * common::adaptive_factor(rules_.start, degree, sum, greatest);
}

float BeliefPropagation::corrected(float message, float scale) const {
  float size = std::abs(message);
  if (rules_.check_rule != CheckRule::sum_product)
    size = std::max(size * scale - rules_.offset, 0.0F);
  return std::copysign(std::min(size, kMessageLimitLog2 * kLn2), message);
}

// Each edge gets the combination of the edges before it and those after it.
void BeliefPropagation::update(const Check& check) {
  const auto variables = std::span(variables_).subspan(check.first_edge, check.degree);
  const auto messages = std::span(messages_).subspan(check.first_edge, check.degree);
  incoming_.resize(check.degree);
  before_.resize(check.degree);
  float running = syndrome_bit(check) ? -kCertain : kCertain;
  for (std::size_t j = 0; j < check.degree; ++j) {
    incoming_[j] = posteriors_[variables[j]] - messages[j];
    before_[j] = running;
    running = combine(running, incoming_[j]);
  }
  const float scale = scale_for(incoming_);
  float after = kCertain;
  for (std::size_t j = check.degree; j-- > 0;) {
    messages[j] = corrected(combine(before_[j], after), scale);
    after = combine(after, incoming_[j]);
    if (!rules_.flooding) posteriors_[variables[j]] = incoming_[j] + messages[j];
  }
}

bool BeliefPropagation::holds(const Check& check) const {
  bool odd = syndrome_bit(check);
  for (const std::uint32_t variable :
       std::span(variables_).subspan(check.first_edge, check.degree)) {
    if (posteriors_[variable] == 0) return false;
    odd ^= posteriors_[variable] < 0;
  }
  return !odd;
}

}  // namespace parifold::reference
