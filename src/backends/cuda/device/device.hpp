#pragma once

#include <cuda_runtime_api.h>

#include "backends/allocations.hpp"

namespace parifold::cuda {

// Throws a DeviceError that says what was being done.
void check(cudaError_t status, const char* action);

std::shared_ptr<Device> open_card(int index);

// Of the active device.
std::size_t attribute(cudaDeviceAttr which);
// What a thread block may have. PARIFOLD_CUDA_SHARED_BYTES lowers it to an older card's.
std::size_t shared_bytes_for_a_block();

// Whether the active device's code has clusters, and can wait as early_start.cuh has it. It fails
// if this build has no code for that device.
bool runs_sm_90_code();

std::unique_ptr<KeyKernels> make_key_kernels();
std::unique_ptr<FrameKernels> make_frame_kernels();
std::unique_ptr<DeviceDemapper> make_demapper();

inline cudaStream_t stream_of(Queue queue) { return static_cast<cudaStream_t>(queue.handle); }

}  // namespace parifold::cuda
