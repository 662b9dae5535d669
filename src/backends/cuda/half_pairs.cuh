#pragma once

#include <cuda_fp16.h>

#include <cstring>

namespace parifold::cuda {

__device__ inline unsigned bits_of(__half2 pair) {
  unsigned bits = 0;
  memcpy(&bits, static_cast<const void*>(&pair), sizeof bits);
  return bits;
}

__device__ inline __half2 pair_of(unsigned bits) {
  __half2 pair;
  memcpy(static_cast<void*>(&pair), &bits, sizeof bits);
  return pair;
}

// Bounds the magnitudes, and keeps the signs.
__device__ inline __half2 at_most(__half2 pair, float limit) {
  const __half2 limits = __float2half2_rn(limit);
#if __CUDA_ARCH__ >= 860
  unsigned bounded = 0;
  asm("min.xorsign.abs.f16x2 %0, %1, %2;"
      : "=r"(bounded)
      : "r"(bits_of(pair)), "r"(bits_of(limits)));
  return pair_of(bounded);
#else
  return __hmax2(__hmin2(pair, limits), __hneg2(limits));
#endif
}

}  // namespace parifold::cuda
