// The stages of a round that are the same for every family. Each adds its launches to the stream.
#pragma once

#include <cuda_runtime_api.h>

#include <vector>

#include "plan/round.hpp"

namespace parifold::cuda {

// For each kind of CRC, x^(8 n) for n below 1024, and then for 1024 times each of those.
constexpr std::uint32_t kCrcPowers = 1024;
struct CrcPowers {
  std::uint32_t low[kCrcPowers];
  std::uint32_t high[kCrcPowers];
};

std::vector<CrcPowers> make_crc_powers();

// Comes first, for the jobs that have gains.
void find_gains(cudaStream_t stream, const Round& round);

// Comes last: the frames' bits and outcomes, the transport block's CRC, and what HARQ keeps.
void join_blocks(cudaStream_t stream, const Round& round, const CrcPowers* powers);

}  // namespace parifold::cuda
