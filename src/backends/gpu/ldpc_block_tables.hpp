// What any GPU needs for LDPC blocks besides their iterations.
#pragma once

#include "backends/gpu/allocations.hpp"
#include "codes/outer/bch_decoder.hpp"
#include "plan/ldpc/ldpc_block_plan.hpp"

namespace parifold {

// An EncoderPlan in device memory.
struct EncoderTables {
  using Step = EncoderPlan::Step;

  const Step* steps = nullptr;
  const Circulant* terms = nullptr;
  std::uint32_t step_count = 0;
  bool staircase = false;
};

EncoderTables upload_encoder(Allocations& memory, const EncoderPlan& plan);

// Its t is 0 if `code` is null.
BchDecoder upload_outer_code(Allocations& memory, const Bch* code);

}  // namespace parifold
