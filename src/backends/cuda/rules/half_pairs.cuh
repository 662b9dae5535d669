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

constexpr unsigned kPairSigns = 0x80008000U;
// For counting in both halves of a word at once.
constexpr unsigned kOneInEachHalf = 0x00010001U;

__device__ inline __half2 swapped(__half2 pair) { return __lowhigh2highlow(pair); }

// The lesser magnitudes, with the products of the signs.
__device__ inline __half2 signed_least(__half2 a, __half2 b) {
#if __CUDA_ARCH__ >= 860
  unsigned least = 0;
  asm("min.xorsign.abs.f16x2 %0, %1, %2;" : "=r"(least) : "r"(bits_of(a)), "r"(bits_of(b)));
  return pair_of(least);
#else
  return pair_of(bits_of(__hmin2(__habs2(a), __habs2(b))) |
                 ((bits_of(a) ^ bits_of(b)) & kPairSigns));
#endif
}

// Bounds the magnitudes, and keeps the signs.
__device__ inline __half2 at_most(__half2 pair, float limit) {
  return signed_least(pair, __float2half2_rn(limit));
}

// Two pairs fit in a word as floats of 8 bits, with 3 of mantissa. A larger value becomes this one.
constexpr float kLargestByteFloat = 448;

// CUDA 12.0 has the instructions only from sm_90 on.
#define PARIFOLD_CONVERTS_BYTE_FLOATS \
  (__CUDA_ARCH__ >= 900 ||            \
   (__CUDA_ARCH__ >= 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ > 1200))

// The toolkit's conversions waste instructions on joining the pairs, and on older cards go through
// double precision. Such a float is simply a half that is 256 times smaller, without the top bit of
// its exponent and its last 7 bits.
__device__ inline unsigned narrowed(__half2 first, __half2 second) {
#if PARIFOLD_CONVERTS_BYTE_FLOATS
  unsigned bytes = 0;
  asm("{ .reg .b16 low, high;"
      "  cvt.rn.satfinite.e4m3x2.f16x2 low, %1;"
      "  cvt.rn.satfinite.e4m3x2.f16x2 high, %2;"
      "  mov.b32 %0, {low, high}; }"
      : "=r"(bytes)
      : "r"(bits_of(first)), "r"(bits_of(second)));
  return bytes;
#else
  const auto in_top_bytes = [](__half2 pair) {
    const unsigned small =
        bits_of(__hmul2(at_most(pair, kLargestByteFloat), __float2half2_rn(1.0F / 256)));
    const unsigned rounded = small + 0x003F003FU + (small >> 7 & 0x00010001U);
    return (rounded << 1 & ~kPairSigns) | (small & kPairSigns);
  };
  return __byte_perm(in_top_bytes(first), in_top_bytes(second), 0x7531);
#endif
}

__device__ inline void widen(unsigned bytes, __half2& first, __half2& second) {
#if PARIFOLD_CONVERTS_BYTE_FLOATS
  uint2 pairs{};
  asm("{ .reg .b16 low, high;"
      "  mov.b32 {low, high}, %2;"
      "  cvt.rn.f16x2.e4m3x2 %0, low;"
      "  cvt.rn.f16x2.e4m3x2 %1, high; }"
      : "=r"(pairs.x), "=r"(pairs.y)
      : "r"(bytes));
  first = pair_of(pairs.x);
  second = pair_of(pairs.y);
#else
  const auto from_top_bytes = [](unsigned top) {
    return __hmul2(pair_of((top >> 1 & 0x3F803F80U) | (top & kPairSigns)), __float2half2_rn(256));
  };
  first = from_top_bytes(__byte_perm(bytes, 0, 0x1404));
  second = from_top_bytes(__byte_perm(bytes, 0, 0x3424));
#endif
}

}  // namespace parifold::cuda
