#pragma once

// Marks a function that both the host and the CUDA kernels call.
#ifdef __CUDACC__
#define PARIFOLD_PORTABLE __host__ __device__
#else
#define PARIFOLD_PORTABLE
#endif
