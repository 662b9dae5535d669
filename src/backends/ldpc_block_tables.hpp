// What any GPU needs for LDPC blocks besides their iterations.
#pragma once

#include "backends/allocations.hpp"
#include "codes/bch_decoder.hpp"
#include "codes/quasi_cyclic.hpp"

namespace parifold {

constexpr std::size_t kMostNrVariables = 26112;

// Enough for the usual calls within `limits`, if a slot has `value_bytes` for each variable.
std::size_t nr_slot_bytes(const CallLimits& limits, std::size_t value_bytes);

// StandardLdpc::parity_steps, after those that the generator stands for.
struct EncoderTables {
  struct Step {
    Circulant target;
    // Its terms follow those of the step before.
    std::uint32_t end_of_terms;
  };

  const Step* steps = nullptr;
  const Circulant* terms = nullptr;
  std::uint32_t step_count = 0;
  bool staircase = false;
};

EncoderTables upload_encoder(Allocations& memory, const StandardLdpc& code);

// Its t is 0 if `code` is null.
BchDecoder upload_outer_code(Allocations& memory, const Bch* code);

}  // namespace parifold
