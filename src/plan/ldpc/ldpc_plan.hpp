#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codes/standards/standard_ldpc.hpp"
#include "parifold/decoder_options.hpp"
#include "plan/batch.hpp"
#include "plan/ldpc/ldpc_method.hpp"
#include "plan/ldpc/node_table.hpp"

namespace parifold {

// All that a back end needs to know of a matrix and the options.
struct LdpcPlan {
  LdpcRules rules;
  // The code owns the matrix.
  const SparseMatrix* matrix = nullptr;
  std::uint32_t n = 0;
  std::uint32_t m = 0;
  std::uint32_t edges = 0;
  // The values in a frame of input.
  std::uint32_t sent = 0;

  // Links are variables, and the index of a link is the number of its edge.
  NodeTable checks;
  // A leaf is a variable of degree 1. In these groups, each check's last link is to one. There are
  // none with flooding.
  std::vector<std::uint32_t> groups_with_leaves;
  // Flooding has a single layer.
  std::vector<Layer> layers;
  // Links are edges. For flooding only.
  NodeTable variables;
  // Each variable's place in a frame of input, or kNotSent or kShortened.
  std::vector<std::int32_t> sources;
  bool has_shortened = false;
  // Set if the input is consecutive variables from this one on, and the others are unknown.
  std::optional<std::uint32_t> first_sent;

  // Null unless the matrix can be decoded by the block rows of this form. It belongs to the code.
  const QuasiCyclic* quasi_cyclic = nullptr;
  // Of that form's block rows.
  RowOrder row_order;
  // The first checks, which are enough to test a message.
  std::uint32_t core_checks = 0;
  // About how many bits a frame carries.
  std::uint32_t k = 0;
  // For Relay-BP only, from `draw_strengths`.
  std::vector<std::int16_t> strengths;

  // The core is enough for a call that wants no more than the message.
  std::uint32_t checks_to_test(const Batch& batch) const {
    return batch.wants_only_the_message() && !rules.relays ? core_checks : m;
  }
};

LdpcPlan make_ldpc_plan(const LdpcCode& code, const DecoderOptions& options);

}  // namespace parifold
