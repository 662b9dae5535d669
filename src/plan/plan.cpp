#include "plan/plan.hpp"

#include "codes/standards/standard_code.hpp"

namespace parifold {

Plan::Plan(const LdpcCode& code, const DecoderOptions& options)
    : kind(CodeKind::matrix),
      options(options),
      matrix_(std::make_shared<const LdpcPlan>(make_ldpc_plan(code, options))) {}

Plan::Plan(const CodeBlock& block, const DecoderOptions& options)
    : kind(block.kind()), options(options), block(&block) {}

const std::shared_ptr<const LdpcPlan>& Plan::matrix() const {
  if (matrix_) return matrix_;
  // The plan points into the code, so its deleter keeps that.
  const auto code =
      std::make_shared<StandardCode>("", *block->ldpc, positions_from(0, block->variables));
  matrix_ = {new LdpcPlan(make_ldpc_plan(*code, options)),
             [code](const LdpcPlan* plan) { delete plan; }};
  return matrix_;
}

bool Plan::relays() const {
  return block != nullptr ? options.algorithm == Algorithm::relay : matrix_->rules.relays;
}

std::string Plan::objection_to_qc() const {
  if (options.schedule == Schedule::flooding) return "it supports only the layered schedule";
  if (options.precision == Precision::f32) return "it does not support the precision f32";
  if (block == nullptr && matrix_->quasi_cyclic == nullptr) return "it needs a quasi-cyclic matrix";
  return {};
}

}  // namespace parifold
