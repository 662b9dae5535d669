#include "plan/ldpc/ldpc_method.hpp"

#include <algorithm>
#include <cmath>

#include "codes/code_model.hpp"
#include "codes/frame_layout.hpp"
#include "codes/standards/standard_ldpc.hpp"
#include "core/errors.hpp"
#include "plan/iterations.hpp"
#include "plan/relay/relay.hpp"

namespace parifold {
namespace {

CheckRule rule_for(const DecoderOptions& options, bool is_standard) {
  switch (options.algorithm) {
    case Algorithm::sum_product: return CheckRule::sum_product;
    case Algorithm::min_sum: return CheckRule::min_sum;
    case Algorithm::adaptive_min_sum: return CheckRule::adaptive_min_sum;
    case Algorithm::automatic:
      if (!is_standard) return CheckRule::sum_product;
      return options.scale || options.offset ? CheckRule::min_sum : CheckRule::adaptive_min_sum;
    default: refuse("an LDPC code is decoded by sum-product, min-sum, adaptive-min-sum or relay");
  }
}

void set_adaptive_scale(LdpcRules& rules, float scale) {
  rules.scale = scale;
  rules.start = common::adaptive_start(scale);
}

LdpcRules relay_rules(const DecoderOptions& options) {
  if (options.scale || options.offset)
    refuse("relay has no scale or offset; to use them, choose the algorithm min-sum");
  if (options.schedule == Schedule::flooding || !options.early_stop)
    refuse("relay always is layered and stops early; otherwise, choose the algorithm min-sum");
  return {.check_rule = CheckRule::min_sum,
          .relays = true,
          .iterations = iterations_of(options, kIterationsForRelay)};
}

}  // namespace

LdpcMethod::Defaults LdpcMethod::defaults_for(const CodeModel& code) {
  if (!code.is_users_matrix()) return Defaults::standard;
  if (code.as_error_model() != nullptr) return Defaults::error_model;
  return code.intended_channel().empty() ? Defaults::users_matrix : Defaults::long_code;
}

LdpcMethod::LdpcMethod(const DecoderOptions& options, const CodeModel& code)
    : LdpcMethod(options, defaults_for(code)) {
  if (!is_standard_ && rules_.check_rule == CheckRule::adaptive_min_sum && !options.scale) {
    set_adaptive_scale(rules_, adaptive_scale_at(static_cast<double>(code.approximate_k()) /
                                                 static_cast<double>(code.n())));
  }
}

LdpcMethod::LdpcMethod(const DecoderOptions& options, Defaults kind)
    : is_standard_(kind == Defaults::standard),
      tuned_(kind == Defaults::standard && !options.scale && !options.offset),
      has_own_iterations_(kind == Defaults::standard && !options.iterations) {
  if (options.osd) in_range("the order of OSD", *options.osd, 0, 2);
  if (options.algorithm == Algorithm::relay ||
      (options.algorithm == Algorithm::automatic && kind == Defaults::error_model)) {
    rules_ = relay_rules(options);
    return;
  }
  if (options.relay_seed != 0) refuse("a relay seed applies only to the algorithm relay");
  const CheckRule rule = rule_for(options, kind == Defaults::standard);
  if (rule == CheckRule::sum_product && (options.scale || options.offset)) {
    refuse("sum-product has no scale or offset; to use them, choose the algorithm min-sum");
  }
  const bool adapts = rule == CheckRule::adaptive_min_sum;
  if (adapts && options.offset) refuse("adaptive-min-sum has a scale, but no offset");
  const float scale = options.scale.value_or(adapts || options.offset ? 1 : 0.75F);
  const float offset = options.offset.value_or(0);
  if (std::isnan(scale) || scale <= 0 || scale > 1) {
    refuse("the scale of a check's messages must be above 0 and at most 1, not {}", scale);
  }
  if (!std::isfinite(offset) || offset < 0) {
    refuse("min-sum's offset must be 0 or more, not {}", offset);
  }
  const bool flooding = options.schedule == Schedule::flooding;
  rules_ = {
      .check_rule = rule,
      .flooding = flooding,
      .early_stop = options.early_stop,
      .iterations = iterations_of(options, kind == Defaults::standard    ? (flooding ? 50 : 25)
                                           : kind == Defaults::long_code ? kIterationsForLongCodes
                                                                         : 100),
      .scale = scale,
      .offset = offset,
      .start = common::adaptive_start(scale)};
}

LdpcRules LdpcMethod::rules_for(const StandardLdpc* code) const {
  LdpcRules rules = rules_;
  if (code == nullptr || rules.relays) return rules;
  if (has_own_iterations_) rules.iterations = code->iterations() * (rules.flooding ? 2 : 1);
  if (tuned_ && rules.check_rule == CheckRule::adaptive_min_sum) {
    set_adaptive_scale(rules, code->adaptive_scale());
  } else if (tuned_) {
    rules.scale = code->correction().scale;
    rules.offset = code->correction().offset;
  }
  return rules;
}

ScaleNeeds LdpcMethod::scale_needs(const StandardLdpc* code) const {
  if (rules_.check_rule != CheckRule::min_sum || rules_.relays) {
    const bool fits = rules_.check_rule == CheckRule::adaptive_min_sum && is_standard_;
    return {fits ? ScaleUse::adaptive : ScaleUse::true_llrs, rules_for(code).iterations,
            rules_.flooding};
  }
  return {tuned_ ? ScaleUse::tuned : rules_.offset == 0 ? ScaleUse::none : ScaleUse::users_offset};
}

DecoderOptions with_default_osd(DecoderOptions options, const CodeModel& code) {
  if (code.as_error_model() != nullptr && options.algorithm == Algorithm::automatic && !options.osd)
    options.osd = 2;
  return options;
}

const StandardLdpc* standard_matrix_of(const CodeModel& code) {
  return code.as_ldpc() != nullptr ? code.standard() : code.layout()->blocks.front().ldpc;
}

LdpcRules ldpc_rules_for(const CodeModel& code, const DecoderOptions& options) {
  LdpcRules rules = LdpcMethod(options, code).rules_for(standard_matrix_of(code));
  rules.breaks_ties = code.as_ldpc() != nullptr && code.n() > kLongestShortCode &&
                      rules.check_rule == CheckRule::sum_product && !rules.flooding;
  return rules;
}

}  // namespace parifold
