#include "backends/gpu/ldpc_block_tables.hpp"

#include "codes/outer/bch.hpp"

namespace parifold {

EncoderTables upload_encoder(Allocations& memory, const EncoderPlan& plan) {
  return {memory.upload(plan.steps), memory.upload(plan.terms),
          static_cast<std::uint32_t>(plan.steps.size()), plan.staircase};
}

BchDecoder upload_outer_code(Allocations& memory, const Bch* code) {
  if (code == nullptr) return {};
  BchDecoder bch = code->decoder();
  bch.powers = memory.upload(std::span(bch.powers, bch.order));
  bch.logarithms = memory.upload(std::span(bch.logarithms, bch.order + 1));
  bch.byte_steps = memory.upload(std::span(bch.byte_steps, 256));
  return bch;
}

}  // namespace parifold
