// A group is the threads that share one piece of work: a thread block on CUDA, a work-group on
// OpenCL, and a single thread on the host. This gives C++ the OpenCL functions that a group uses.
#pragma once

#include "core/common_c.h"

// Shares the numbers below `end` among the group's threads.
#define FOR_EACH_BELOW(i, end) for (uint i = get_local_id(0); (i) < (end); (i) += get_local_size(0))

#ifndef __cplusplus
// In a loop with barriers, an `if` in this place crashes the compiler of PoCL 5.
#define IN_FIRST_THREAD FOR_EACH_BELOW(thread, 1)
#else
#define IN_FIRST_THREAD if (is_first_in_group())
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2

COMMON_BEGIN
#ifdef __CUDA_ARCH__
COMMON uint get_local_id(int /*dimension*/) { return threadIdx.x; }
COMMON uint get_local_size(int /*dimension*/) { return blockDim.x; }
COMMON void barrier(int /*fences*/) { __syncthreads(); }
COMMON uint atomic_add(uint* total, uint value) { return atomicAdd(total, value); }
COMMON void atomic_max(uint* most, uint value) { atomicMax(most, value); }
COMMON void atomic_or(uint* bits, uint value) { atomicOr(bits, value); }
COMMON void atomic_xor(uint* bits, uint value) { atomicXor(bits, value); }
#else
COMMON uint get_local_id(int /*dimension*/) { return 0; }
COMMON uint get_local_size(int /*dimension*/) { return 1; }
COMMON void barrier(int /*fences*/) {}
COMMON uint atomic_add(uint* total, uint value) { return (*total += value) - value; }
COMMON void atomic_max(uint* most, uint value) { *most = max(*most, value); }
COMMON void atomic_or(uint* bits, uint value) { *bits |= value; }
COMMON void atomic_xor(uint* bits, uint value) { *bits ^= value; }
#endif
COMMON_END
#endif

COMMON_BEGIN

COMMON bool is_first_in_group(void) { return get_local_id(0) == 0; }

// Waits for the group's threads, and for what they have written to any memory.
COMMON void wait_for_group(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

// The first of `count` things that thread `index` takes, if each thread takes a run of them.
COMMON uint start_of_share(uint index, uint count) {
  return index * count / (uint)get_local_size(0);
}

COMMON_END
