#include "backends/ldpc_block_tables.hpp"

#include "codes/bch.hpp"
#include "codes/standard_ldpc.hpp"

namespace parifold {

// A short block has about 10 variables for each bit of its message and CRC.
std::size_t nr_slot_bytes(const CallLimits& limits, std::size_t value_bytes) {
  constexpr std::size_t kVariablesForABit = 11;
  constexpr std::size_t kMoreForABlock = 512;
  return value_bytes * (limits.message_bits * kVariablesForABit + limits.blocks * kMoreForABlock);
}

EncoderTables upload_encoder(Allocations& memory, const StandardLdpc& code) {
  std::vector<EncoderTables::Step> steps;
  std::vector<Circulant> terms;
  const auto end_step = [&](Circulant target) {
    steps.push_back({target, static_cast<std::uint32_t>(terms.size())});
  };
  for (const auto& sums : code.generator()) {
    for (std::uint32_t column = 0; column < sums.size(); ++column) {
      for (std::uint32_t shift = 0; shift < code.matrix().z; ++shift) {
        if (sums[column][shift] != 0) terms.push_back({column, shift});
      }
    }
    end_step({static_cast<std::uint32_t>(sums.size() + steps.size()), 0});
  }
  for (const ParityStep& step : code.parity_steps()) {
    terms.insert(terms.end(), step.terms.begin(), step.terms.end());
    end_step(step.target);
  }
  return {memory.upload(steps), memory.upload(terms), static_cast<std::uint32_t>(steps.size()),
          code.matrix().staircase};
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
