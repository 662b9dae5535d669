// The caller's arrays, as plan/batch.hpp has them.
#include "backends/opencl/device/arguments.h"
#include "stages/frame_scale.h"

#define INLINE static inline __attribute__((always_inline))
#define LN2 0.69314718f
#define LOG2E 1.44269504f
#define SIGN_BIT 0x80000000u

// A buffer that the call lacks is null.
#define BATCH_PARAMETERS                                                                    \
  const struct BatchFacts batch_facts, global const uchar *batch_input,                     \
      global const uchar *batch_noise, global const uchar *batch_syndromes,                 \
      global uchar *batch_bits, global uchar *batch_soft, global uchar *batch_extrinsic,    \
      global uchar *batch_outcomes, global uchar *batch_blocks_ok, global uchar *batch_osd, \
      global const uint *batch_positions
#define BATCH                                                                                     \
  {batch_facts,     batch_input,    batch_noise,     batch_syndromes, batch_bits,     batch_soft, \
   batch_extrinsic, batch_outcomes, batch_blocks_ok, batch_osd,       batch_positions}

typedef struct {
  struct BatchFacts is;
  global const uchar* input;
  global const uchar* noise;
  global const uchar* syndromes;
  global uchar* bits;
  global uchar* soft;
  global uchar* extrinsic;
  global uchar* outcomes;
  global uchar* blocks_ok;
  global uchar* osd;
  global const uint* positions;
} BatchView;

INLINE ulong place_of(const struct Frames frames, ulong frame) {
  return frames.at + (frame & frames.wrap) * frames.stride;
}

#define FRAME_OF(batch, array, frame) ((batch)->array + place_of((batch)->is.array, frame))
#define FLOATS_OF(batch, array, frame) ((global float*)FRAME_OF(batch, array, frame))
#define OUTCOME_OF(batch, frame) ((global struct FrameOutcome*)FRAME_OF(batch, outcomes, frame))

INLINE uint selected_variable(const BatchView* batch, uint index) {
  return batch->positions ? batch->positions[index] : index;
}

INLINE struct FrameInput input_of(const BatchView* batch, ulong frame) {
  const float noise = batch->noise ? *(global const float*)FRAME_OF(batch, noise, frame) : 0;
  const struct FrameInput input = {FRAME_OF(batch, input, frame), batch->is.format, noise};
  return input;
}

// LLRs that may be NaN or infinite, for variables' places in the input, which may be NOT_SENT or
// SHORTENED.
INLINE float4 llrs_from(const BatchView* batch, global const uchar* frame, int4 sources,
                        float gain) {
  const uint4 places = as_uint4(max(sources, (int4)0));
  const uint at[4] = {places.x, places.y, places.z, places.w};
  float four[4];
  read_four(batch->is.format.encoding, frame, at, four);
  if (batch->is.format.probabilities) {
    for (uint i = 0; i < 4; ++i) four[i] = raw_llr(1, four[i]);
  }
  const float4 llrs = (float4)(four[0], four[1], four[2], four[3]) * gain;
  return sources >= 0 ? llrs : sources == SHORTENED ? (float4)CERTAIN_LLR : (float4)0;
}

// The gain and the output gain of stages/scale_fit.h. The whole work-group calls this.
INLINE float2 scale_of_frame(const BatchView* batch, ulong frame, local struct Fit* fit) {
  fit_frame(input_of(batch, frame), fit);
  const float2 scale = (float2)(fit->gain, fit->output_gain);
  barrier(CLK_LOCAL_MEM_FENCE);
  return scale;
}
