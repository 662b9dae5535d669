// Lets one text be C++, CUDA and OpenCL C. Such a text is C, calls OpenCL's functions, and is in a
// file whose name ends in .h or .cl.
#pragma once

#ifdef __cplusplus

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/portable.hpp"

#define COMMON PARIFOLD_PORTABLE inline __attribute__((always_inline))
#define COMMON_BEGIN namespace parifold::common {
#define COMMON_END }
#define COMMON_NAME(name) parifold::common::name
#define COMMON_CONSTEXPR COMMON constexpr
#define GLOBAL
#define LOCAL
// A member's default value, which C has no way to give.
#define INITIALLY(value) = value

COMMON_BEGIN

using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;
using std::ceil;
using std::exp;
using std::fabs;
using std::isnan;
using std::log;
using std::max;
using std::min;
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
#define COMMON_NAME(name) name
#define COMMON_CONSTEXPR COMMON
#define INITIALLY(value)
#define GLOBAL global
#define LOCAL local
#define KERNEL kernel
// Kernels that must agree with one another may not have their sums fused at the compiler's whim.
#pragma OPENCL FP_CONTRACT OFF

#endif

COMMON_BEGIN
// Unlike fmin and fmax, these are one instruction on every CPU.
COMMON float lesser(float a, float b) { return a < b ? a : b; }
COMMON float greater(float a, float b) { return a > b ? a : b; }

// Packed bits start at the top of each byte.
COMMON bool get_bit(GLOBAL const uchar* packed, size_t index) {
  return (packed[index / 8] >> (7 - index % 8) & 1) != 0;
}
COMMON_END

#if defined(__cplusplus) && !defined(__CUDACC__)
#define UNROLLED _Pragma("GCC unroll 32")
// A GPU unrolls such a loop. A CPU turns it into vectors, which unrolling it first would prevent.
#define VECTORISED _Pragma("GCC unroll 1")
#define NOT_UNROLLED
#elif defined(__CUDACC__) && !defined(__CUDA_ARCH__)
#define UNROLLED
#define VECTORISED
#define NOT_UNROLLED
#else
#define UNROLLED _Pragma("unroll")
#define VECTORISED UNROLLED
#define NOT_UNROLLED _Pragma("unroll 1")
#endif
