#include "plan/ldpc/ldpc_plan.hpp"

#include <algorithm>
#include <numeric>

#include "codes/ldpc_code.hpp"
#include "plan/ldpc/layers.hpp"
#include "plan/relay/relay.hpp"

namespace parifold {
namespace {

std::vector<std::uint32_t> all_rows(const SparseMatrix& matrix) {
  std::vector<std::uint32_t> rows(matrix.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

SparseMatrix edges_of_variables(const LdpcPlan& plan) {
  SparseMatrix variable_of_edge(plan.n);
  for (const auto& variable : std::span(plan.checks.links).first(plan.edges)) {
    variable_of_edge.add_row({&variable, 1});
  }
  return variable_of_edge.transposed();
}

void list_sources(const LdpcCode& code, bool input_all, LdpcPlan& plan) {
  plan.sources.assign(plan.n, kNotSent);
  if (input_all) {
    std::iota(plan.sources.begin(), plan.sources.end(), 0);
    plan.sent = plan.n;
    plan.first_sent = 0;
    return;
  }
  const auto sent = code.sent_positions();
  for (std::size_t i = 0; i < sent.size(); ++i)
    plan.sources[sent[i]] = static_cast<std::int32_t>(i);
  for (const std::uint32_t variable : code.shortened_positions())
    plan.sources[variable] = kShortened;
  plan.sent = static_cast<std::uint32_t>(sent.size());
  plan.has_shortened = !code.shortened_positions().empty();
  const auto is_gap = [](std::uint32_t a, std::uint32_t b) { return b != a + 1; };
  if (!plan.has_shortened && std::ranges::adjacent_find(sent, is_gap) == sent.end())
    plan.first_sent = sent.front();
}

// A short code's kernels keep its block rows in order, and the reference must agree with them. For
// a long one, fewer layers are worth more.
Layers layers_for(const LdpcPlan& plan, const LdpcCode& code) {
  const SparseMatrix& matrix = code.matrix();
  if (plan.rules.flooding) return {all_rows(matrix)};
  if (plan.n > kLongestShortCode) {
    // With such long rows, the order makes no difference to the number of iterations.
    constexpr std::size_t kLongRow = 16;
    Layers layers = fewest_layers(matrix, all_rows(matrix));
    if (code.quasi_cyclic() == nullptr || matrix.edges() < kLongRow * matrix.rows()) return layers;
    return in_order_of_overlap(matrix, std::move(layers));
  }
  if (plan.quasi_cyclic != nullptr) return split_into_layers(*plan.quasi_cyclic, plan.row_order);
  return split_into_layers(matrix, order_rows(matrix, code.punctured_positions()));
}

}  // namespace

LdpcPlan make_ldpc_plan(const LdpcCode& code, const DecoderOptions& options) {
  const SparseMatrix& matrix = code.matrix();
  LdpcPlan plan;
  const StandardLdpc* const standard = code.standard();
  plan.rules = ldpc_rules_for(code, options);
  plan.matrix = &matrix;
  plan.n = static_cast<std::uint32_t>(matrix.columns());
  plan.m = static_cast<std::uint32_t>(matrix.rows());
  plan.edges = static_cast<std::uint32_t>(matrix.edges());

  plan.core_checks = standard != nullptr
                         ? static_cast<std::uint32_t>(standard->core_rows()) * standard->matrix().z
                         : plan.m;
  plan.k = standard != nullptr ? static_cast<std::uint32_t>(standard->k())
                               : std::max(plan.n - std::min(plan.n, plan.m), plan.n / 64);
  if (!plan.rules.flooding && code.quasi_cyclic() != nullptr &&
      suits_block_rows(*code.quasi_cyclic())) {
    plan.quasi_cyclic = code.quasi_cyclic();
    plan.row_order = standard != nullptr
                         ? standard->row_order()
                         : order_rows(*plan.quasi_cyclic, code.punctured_positions());
  }

  Grouper checks(plan.checks, matrix,
                 plan.rules.flooding ? std::vector<bool>() : find_leaves(matrix));
  for (const auto& layer : layers_for(plan, code)) plan.layers.push_back(checks.add(layer));
  plan.groups_with_leaves = checks.finish();

  if (plan.rules.flooding) {
    const SparseMatrix edges = edges_of_variables(plan);
    Grouper variables(plan.variables, edges, {});
    variables.add(all_rows(edges));
    variables.finish();
  }

  list_sources(code, options.input_all, plan);
  if (plan.rules.relays) plan.strengths = draw_strengths(plan.n, options.relay_seed);
  return plan;
}

}  // namespace parifold
