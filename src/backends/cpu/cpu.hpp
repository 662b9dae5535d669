// The SIMD kernels that the table in cpu.cpp lists.
#pragma once

#include "backends/backend.hpp"

namespace parifold::cpu {

// These two agree bit for bit, so with "auto" each call takes the faster one.
constexpr std::string_view kFramesInLanes = "frames-in-lanes";
constexpr std::string_view kChecksInLanes = "checks-in-lanes";

// The SIMD instructions in use, such as "AVX2".
std::string instruction_set();

Objection objection_to_frames_in_lanes(const KernelRequest& request);
std::unique_ptr<MatrixKernel> make_frames_in_lanes_kernel(const KernelRequest& request);
std::unique_ptr<MatrixKernel> make_checks_in_lanes_kernel(const KernelRequest& request);
std::unique_ptr<MatrixKernel> make_qc_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_qc_block_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request);
std::unique_ptr<BlockKernel> make_ccsds_turbo_kernel(const KernelRequest& request);

}  // namespace parifold::cpu
