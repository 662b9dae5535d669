#include "plan/ldpc/ldpc_method.hpp"

#include <algorithm>
#include <cmath>

#include "codes/ldpc_code.hpp"
#include "codes/standards/standard_ldpc.hpp"
#include "core/errors.hpp"
#include "plan/iterations.hpp"

namespace parifold {

LdpcMethod::LdpcMethod(const DecoderOptions& options, const CodeModel& code)
    : LdpcMethod(options, !code.is_users_matrix()           ? Defaults::standard
                          : code.intended_channel().empty() ? Defaults::users_matrix
                                                            : Defaults::long_code) {}

LdpcMethod::LdpcMethod(const DecoderOptions& options, Defaults kind)
    : tuned_(kind == Defaults::standard && !options.scale && !options.offset) {
  constexpr float kDefaultScale = 0.75F;
  if (options.algorithm == Algorithm::max_log_map || options.algorithm == Algorithm::log_map) {
    refuse("an LDPC code is decoded by sum-product or min-sum");
  }
  const CheckRule rule =
      options.algorithm == Algorithm::min_sum ||
              (options.algorithm == Algorithm::automatic && kind == Defaults::standard)
          ? CheckRule::min_sum
          : CheckRule::sum_product;
  if (rule != CheckRule::min_sum && (options.scale || options.offset)) {
    refuse("scale and offset correct min-sum, but the algorithm is sum-product");
  }
  const float scale = options.scale.value_or(options.offset ? 1 : kDefaultScale);
  const float offset = options.offset.value_or(0);
  if (std::isnan(scale) || scale <= 0 || scale > 1) {
    refuse("min-sum's scale must be above 0 and at most 1, not {}", scale);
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
      .offset = offset};
}

LdpcRules LdpcMethod::rules_for(const StandardLdpc* code) const {
  LdpcRules rules = rules_;
  if (tuned_ && code != nullptr) {
    rules.scale = code->correction().scale;
    rules.offset = code->correction().offset;
  }
  return rules;
}

ScaleNeeds LdpcMethod::scale_needs() const {
  if (rules_.check_rule == CheckRule::sum_product)
    return {ScaleUse::true_llrs, rules_.iterations, rules_.flooding};
  return {tuned_ ? ScaleUse::tuned : rules_.offset == 0 ? ScaleUse::none : ScaleUse::users_offset};
}

LdpcRules ldpc_rules_for(const LdpcCode& code, const DecoderOptions& options) {
  LdpcRules rules = LdpcMethod(options, code).rules_for(code.standard());
  rules.breaks_ties =
      code.n() > kLongestShortCode && rules.check_rule == CheckRule::sum_product && !rules.flooding;
  return rules;
}

}  // namespace parifold
