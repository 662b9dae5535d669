// The steps of OSD that the host and CUDA share. A group of threads takes a frame through them.
#pragma once

#include "plan/batch.hpp"
#include "plan/ldpc/ldpc_types.hpp"
#include "stages/frame_scale.h"

namespace parifold::common {

// The passes search from the posteriors after iterations 1, 3 and `last_iteration`.
constexpr uint kOsdPasses = 3;
// Order 2 flips pairs among so many of the least reliable free variables.
constexpr uint kMostPairedVariables = 512;

// The plan's CheckLists and `sources`, in the memory of the device that reads them.
struct OsdTables {
  uint n;
  uint m;
  uint edges;
  uint layers;
  uint order;
  uint last_iteration;
  const uint* rows;
  const uint* first_edges;
  const uint* layer_starts;
  const uint* variables;
  const std::int32_t* sources;
};

struct OsdFrame {
  // These have a value for each variable, and the messages one for each edge.
  float* llrs;
  float* posteriors;
  float* messages;
  // Null toward a codeword.
  const uchar* syndrome;
};

// The sorting key of a variable. The least reliable come first, and known ones last.
COMMON ulong key_of(const OsdFrame& frame, uint variable) {
  const bool is_known = fabs(frame.llrs[variable]) >= CERTAIN_LLR;
  return ulong{is_known ? ~0U : as_uint(fabs(frame.posteriors[variable]))} << 32 | variable;
}

COMMON bool is_known(ulong key) { return key >> 32 == ~0U; }

// What flipping a variable adds to the weight of a word, which is the sum of its ones' LLRs.
COMMON float cost_of_flipping(float llr, bool bit) { return bit ? -llr : llr; }

// The whole group calls this, as it does the rest.
COMMON void load_frame(const OsdTables& tables, const Batch& batch, std::size_t number, Fit* fit,
                       OsdFrame& frame) {
  const FrameInput input = batch.input_of(number);
  fit_frame(input, fit);
  FOR_EACH_BELOW(variable, tables.n) {
    const std::int32_t source = tables.sources[variable];
    frame.posteriors[variable] = frame.llrs[variable] =
        source < 0 ? llr_without_input(source) : bounded_llr(input_llr(&input, source) * fit->gain);
  }
  FOR_EACH_BELOW(edge, tables.edges) frame.messages[edge] = 0;
  frame.syndrome = batch.syndromes ? batch.syndromes[number] : nullptr;
  wait_for_group();
}

// Sum-product. Between an edge's two visits, its message is the product over the edges before it,
// and its variable's posterior is the incoming message.
COMMON void update_check(const OsdTables& tables, const OsdFrame& frame, uint check) {
  constexpr float kLargestProduct = 1 - 0x1p-23F;
  const auto half_tanh = [](float llr) {
    const float odds = exp(-lesser(fabs(llr), 20));
    return std::copysign((1 - odds) / (1 + odds), llr);
  };
  const uint first = tables.first_edges[check];
  const uint end = tables.first_edges[check + 1];
  const bool is_odd = frame.syndrome != nullptr && get_bit(frame.syndrome, tables.rows[check]);
  float product = is_odd ? -kLargestProduct : kLargestProduct;
  for (uint edge = first; edge < end; ++edge) {
    const float incoming = frame.posteriors[tables.variables[edge]] -= frame.messages[edge];
    frame.messages[edge] = product;
    product *= half_tanh(incoming);
  }
  product = 1;
  for (uint edge = end; edge-- > first;) {
    float& posterior = frame.posteriors[tables.variables[edge]];
    const float of_others = frame.messages[edge] * product;
    product *= half_tanh(posterior);
    posterior += frame.messages[edge] = log((1 + of_others) / (1 - of_others));
  }
}

COMMON void iterate_for_pass(const OsdTables& tables, const OsdFrame& frame, uint pass) {
  const uint iterations = pass < 2 ? 1 + pass : tables.last_iteration - 3;
  for (uint step = 0; step < iterations * tables.layers; ++step) {
    const uint first = tables.layer_starts[step % tables.layers];
    const uint checks = tables.layer_starts[step % tables.layers + 1] - first;
    FOR_EACH_BELOW(i, checks) update_check(tables, frame, first + i);
    wait_for_group();
  }
}

// Soft output keeps the magnitude that belief propagation gave it, and gets the word's sign.
COMMON float with_sign_of(bool bit, float posterior) {
  return bit ? -fabs(posterior) : fabs(posterior);
}

// Replaces a failed frame's outputs by those of `word`, which has a byte for each variable.
COMMON void store_word(const OsdTables& tables, const Batch& batch, std::size_t number,
                       const OsdFrame& frame, float output_gain, const uchar* word) {
  const BitSelection selection = batch.selection;
  FOR_EACH_BELOW(byte, batch.bits ? (selection.count + 7) / 8 : 0) {
    uint value = 0;
    for (uint i = 8 * byte; i < 8 * byte + 8; ++i)
      value = 2 * value + (i < selection.count ? word[selection[i]] : 0);
    batch.bits[number][byte] = static_cast<uchar>(value);
  }
  FOR_EACH_BELOW(variable, batch.soft ? tables.n : 0) {
    float& soft = batch.soft[number][variable];
    soft = with_sign_of(word[variable] != 0, soft);
  }
  FOR_EACH_BELOW(variable, batch.extrinsic ? tables.n : 0) {
    if (tables.sources[variable] < 0) continue;
    float& extrinsic = batch.extrinsic[number][tables.sources[variable]];
    const float input = soft_output_of(frame.llrs[variable], output_gain);
    if ((extrinsic + input < 0) != (word[variable] != 0))
      extrinsic = bounded_sum(-extrinsic - 2 * input);
  }
  if (!is_first_in_group()) return;
  batch.outcomes[number]->ok = frame.syndrome != nullptr && !batch.stands_for_codewords;
  batch.outcomes[number]->unsatisfied = 0;
  if (batch.osd) *batch.osd[number] = 1;
}

}  // namespace parifold::common
