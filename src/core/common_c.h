// Lets one text be C++, CUDA and OpenCL C. Such text is C, and calls OpenCL's functions.
#ifndef PARIFOLD_COMMON_C_H
#define PARIFOLD_COMMON_C_H

#ifdef __cplusplus

#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/portable.hpp"

#define COMMON PARIFOLD_PORTABLE inline __attribute__((always_inline))
#define COMMON_BEGIN namespace parifold::common {
#define COMMON_END }
#define LOCAL

COMMON_BEGIN

using uchar = std::uint8_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;
using std::ceil;
using std::fabs;
using std::log;
using std::sqrt;

COMMON uint as_uint(float value) {
  uint bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

COMMON float as_float(uint bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

COMMON_END

#else

#define COMMON static inline __attribute__((always_inline))
#define COMMON_BEGIN
#define COMMON_END
#define GLOBAL global
#define LOCAL local
#define KERNEL kernel

#endif

COMMON_BEGIN
// Unlike fmin and fmax, these are one instruction on every CPU.
COMMON float lesser(float a, float b) { return a < b ? a : b; }
COMMON float greater(float a, float b) { return a > b ? a : b; }
COMMON_END

#if defined(__cplusplus) && !defined(__CUDACC__)
#define UNROLLED _Pragma("GCC unroll 32")
// A GPU unrolls such a loop. A CPU turns it into vectors, which unrolling it first would prevent.
#define VECTORISED _Pragma("GCC unroll 1")
#elif defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#define UNROLLED
#define VECTORISED
#else
#define UNROLLED _Pragma("unroll")
#define VECTORISED UNROLLED
#endif

#endif
