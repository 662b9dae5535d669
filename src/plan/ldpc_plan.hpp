#pragma once

#include <cstdint>
#include <vector>

#include "parifold/decoder_options.hpp"
#include "plan/ldpc_types.hpp"

namespace parifold {

class LdpcCode;

// One side of the Tanner graph, in groups of one degree. Both lists end in kGroupSize zeros, so
// that a whole vector can be loaded at any member.
struct NodeTable {
  std::vector<NodeGroup> groups;
  // Each member's row or column in the matrix.
  std::vector<std::uint32_t> nodes;
  std::vector<std::uint32_t> links;
  std::uint32_t largest_degree = 0;
};

// All that a back end needs to know of a matrix and the options.
struct LdpcPlan {
  LdpcRules rules;
  std::uint32_t n = 0;
  std::uint32_t m = 0;
  std::uint32_t edges = 0;
  std::uint32_t sent = 0;

  // Links are variables, and the index of a link is the number of its edge.
  NodeTable checks;
  // Flooding has one.
  std::vector<Layer> layers;
  // Links are edges. For flooding only.
  NodeTable variables;
  // Each variable's place in a frame of input, or kNotSent.
  std::vector<std::int32_t> sources;
  // Whether the input is simply the first variables.
  bool sent_in_order = false;
};

LdpcPlan make_ldpc_plan(const LdpcCode& code, const DecoderOptions& options);

}  // namespace parifold
