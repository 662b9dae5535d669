// How a caller's values become LLRs.
#pragma once

#include "plan/scaling.h"
#ifdef __cplusplus
#include "core/soft_types.hpp"
#endif

COMMON_BEGIN

// A larger LLR counts as this one. It is finite, so that contradictory certainties give no NaN, and
// fits a half in units of log2.
#define CERTAIN_LLR 20000.0f

#define ENCODING_F32 0
#define ENCODING_F16 1
#define ENCODING_I16 2
#define ENCODING_I8 3
// Packed hard bits, which read as +1 and -1.
#define ENCODING_BITS 4

// The scaling of LLRs that a stage before has scaled.
#define READY_SCALING {SCALE_READY, NOISE_SHARED, 0, 1, 0, 0, 0, 0}

struct InputFormat {
  uint encoding INITIALLY(ENCODING_F32);
  // Whether the values are probabilities of a 1.
  uint probabilities INITIALLY(0);
  struct Scaling scaling INITIALLY(READY_SCALING);
  // The sizes of a whole frame.
  struct FitSizes sizes INITIALLY({});
};

struct FrameInput {
  GLOBAL const void* values;
  struct InputFormat format;
  // The frame's entry in the batch's array of noise, if there is one.
  float noise;
};

// The size of one value; 0 for a packed bit.
COMMON_CONSTEXPR size_t whole_bytes_of(uint encoding) {
  if (encoding == ENCODING_BITS) return 0;
  return encoding == ENCODING_F32 ? 4 : encoding == ENCODING_I8 ? 1 : 2;
}

COMMON float half_at(GLOBAL const void* values, size_t index) {
#ifdef __cplusplus
  return to_float(static_cast<const Half*>(values)[index]);
#else
  return vload_half(index, (global const half*)values);
#endif
}

COMMON float input_value(uint encoding, GLOBAL const void* values, size_t index) {
  switch (encoding) {
    case ENCODING_F32: return ((GLOBAL const float*)values)[index];
    case ENCODING_F16: return half_at(values, index);
    case ENCODING_I16: return ((GLOBAL const short*)values)[index];
    case ENCODING_I8: return ((GLOBAL const signed char*)values)[index];
    default: return get_bit((GLOBAL const uchar*)values, index) ? -1.0f : 1.0f;
  }
}

COMMON void read_four_as(uint encoding, GLOBAL const void* values, const uint* at, float* four) {
  UNROLLED
  for (int i = 0; i < 4; ++i) four[i] = input_value(encoding, values, at[i]);
}

// With the encoding tested once, four values take no longer to arrive than one.
COMMON void read_four(uint encoding, GLOBAL const void* values, const uint* at, float* four) {
  switch (encoding) {
    case ENCODING_F32: read_four_as(ENCODING_F32, values, at, four); break;
    case ENCODING_F16: read_four_as(ENCODING_F16, values, at, four); break;
    case ENCODING_I16: read_four_as(ENCODING_I16, values, at, four); break;
    case ENCODING_I8: read_four_as(ENCODING_I8, values, at, four); break;
    default: read_four_as(ENCODING_BITS, values, at, four); break;
  }
}

// The LLR before any gain. It may be NaN or infinite.
COMMON float raw_llr(uint probabilities, float value) {
  return probabilities != 0 ? log((1 - value) / value) : value;
}

COMMON float input_llr(const struct FrameInput* input, size_t index) {
  return raw_llr(input->format.probabilities,
                 input_value(input->format.encoding, input->values, index));
}

// NaN counts as unknown.
COMMON float bounded_llr(float llr) {
  return greater(-CERTAIN_LLR, lesser(CERTAIN_LLR, isnan(llr) ? 0 : llr));
}

COMMON_END
