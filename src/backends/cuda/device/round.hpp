// The stages of a round that are the same for every family. Each adds its launches to the stream.
#pragma once

#include <cuda_runtime_api.h>

#include "plan/round.hpp"
#include "stages/crc_tables.hpp"

namespace parifold::cuda {

// Comes last: the frames' bits and outcomes, the transport block's CRC, and what HARQ keeps.
void join_blocks(cudaStream_t stream, const Round& round, const CrcPowers* powers);

}  // namespace parifold::cuda
