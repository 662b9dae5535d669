// The turbo decoder's three stages. Each adds its launches to the stream.
#pragma once

#include <cuda_runtime_api.h>

#include "plan/turbo_plan.hpp"
#include "plan/turbo_round.hpp"

namespace parifold::cuda {

// In a slot, the values that matter are about 2, and none counts for more than this.
constexpr float kLimitInUnits = 64;

// For each kind of CRC, x^(8 n) for n below 1024, and then for 1024 times each of those.
constexpr std::uint32_t kCrcPowers = 1024;
struct CrcPowers {
  std::uint32_t low[kCrcPowers];
  std::uint32_t high[kCrcPowers];
};

// Input to slots: scaling, rate recovery and HARQ.
void fill_slots(cudaStream_t stream, const TurboRound& round, const TurboRules& rules);

// Readies the active device, and returns how many of the largest teams a multiprocessor holds.
std::size_t load_slot_decoder(const TurboRules& rules);
void decode_slots(cudaStream_t stream, const TurboRound& round, const TurboRules& rules,
                  const CrcPowers* powers);

// Slots to output: joining blocks, the transport block's CRC, and soft values.
void empty_slots(cudaStream_t stream, const TurboRound& round, const CrcPowers* powers);

}  // namespace parifold::cuda
