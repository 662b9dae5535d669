// The caller's arrays, and how its values become LLRs: plan/batch.hpp and plan/input_format.hpp.

// Kernels that must agree with one another may not have their sums fused at the compiler's whim.
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define LN2 0.69314718f
#define LOG2E 1.44269504f
#define SIGN_BIT 0x80000000u
#define FOR_EACH_BELOW(i, end) for (uint i = get_local_id(0); i < (end); i += get_local_size(0))

// A buffer that the call lacks is null.
#define BATCH_PARAMETERS                                                                 \
  const struct BatchFacts batch_facts, global const uchar *batch_input,                  \
      global const uchar *batch_noise, global const uchar *batch_syndromes,              \
      global uchar *batch_bits, global uchar *batch_soft, global uchar *batch_extrinsic, \
      global uchar *batch_outcomes, global uchar *batch_blocks_ok,                       \
      global const uint *batch_positions
#define BATCH                                                                 \
  {batch_facts, batch_input,     batch_noise,    batch_syndromes, batch_bits, \
   batch_soft,  batch_extrinsic, batch_outcomes, batch_blocks_ok, batch_positions}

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
  global const uint* positions;
} Batch;

typedef struct {
  uint ok;
  uint iterations;
  uint unsatisfied;
  uint nans;
} Outcome;

INLINE ulong place_of(const struct Frames frames, ulong frame) {
  return frames.at + (frame & frames.wrap) * frames.stride;
}

#define FRAME_OF(batch, array, frame) ((batch)->array + place_of((batch)->is.array, frame))
#define FLOATS_OF(batch, array, frame) ((global float*)FRAME_OF(batch, array, frame))
#define OUTCOME_OF(batch, frame) ((global Outcome*)FRAME_OF(batch, outcomes, frame))

INLINE uint selected_variable(const Batch* batch, uint index) {
  return batch->positions ? batch->positions[index] : index;
}

INLINE uint get_bit(global const uchar* packed, uint index) {
  return packed[index / 8] >> (7 - index % 8) & 1;
}

#define FOUR_OF(read, at) (float4)(read(at.x), read(at.y), read(at.z), read(at.w))
#define READ_F32(i) ((global const float*)frame)[i]
#define READ_F16(i) vload_half(i, (global const half*)frame)
#define READ_I16(i) (float)((global const short*)frame)[i]
#define READ_I8(i) (float)((global const char*)frame)[i]
#define READ_BIT(i) (get_bit(frame, i) ? -1.0f : 1.0f)

// Before the gain. They may be NaN or infinite. Four take no longer to arrive than one.
INLINE float4 input_llrs(const Batch* batch, global const uchar* frame, uint4 indices) {
  float4 values;
  switch (batch->is.encoding) {
    case ENCODING_F32: values = FOUR_OF(READ_F32, indices); break;
    case ENCODING_F16: values = FOUR_OF(READ_F16, indices); break;
    case ENCODING_I16: values = FOUR_OF(READ_I16, indices); break;
    case ENCODING_I8: values = FOUR_OF(READ_I8, indices); break;
    default: values = FOUR_OF(READ_BIT, indices); break;
  }
  return batch->is.probabilities ? log(1 - values) - log(values) : values;
}

INLINE float input_llr(const Batch* batch, global const uchar* frame, uint index) {
  return input_llrs(batch, frame, (uint4)index).x;
}

// After the gain, for variables' places in the input, which may be NOT_SENT or SHORTENED.
INLINE float4 llrs_from(const Batch* batch, global const uchar* frame, int4 sources, float gain) {
  const float4 llrs = input_llrs(batch, frame, as_uint4(max(sources, (int4)0))) * gain;
  return sources >= 0 ? llrs : sources == SHORTENED ? (float4)CERTAIN_LLR : (float4)0;
}

INLINE float bounded_llr(float llr) {
  return isnan(llr) ? 0 : clamp(llr, -CERTAIN_LLR, CERTAIN_LLR);
}

INLINE float noise_of(const Batch* batch, ulong frame) {
  return batch->noise ? *(global const float*)FRAME_OF(batch, noise, frame) : 0;
}

// Past the frame's end, its last value is repeated.
INLINE float4 read_run(const Batch* batch, ulong frame, uint start) {
  return input_llrs(batch, FRAME_OF(batch, input, frame),
                    min(start + (uint4)(0, 1, 2, 3), (uint4)(batch->is.sizes.count - 1)));
}

// As in stages/frame_sample.hpp.
INLINE float input_gain(const Batch* batch, ulong frame) {
  const uint count = batch->is.sizes.count;
  struct SilenceSearch search = begin_silence_search();
  bool may_be_silent = batch->is.scaling.seeks_silence;
  for (uint run = 0; may_be_silent && run < silence_search_runs(count); ++run) {
    float values[SAMPLE_RUN];
    vstore4(read_run(batch, frame, start_of_scattered_run(run, count)), 0, values);
    may_be_silent = search_for_silence(&search, values);
  }
  return may_be_silent && is_silence(&search)
             ? 0
             : given_gain(batch->is.scaling, noise_of(batch, frame));
}

INLINE void count_value(local struct Fit* fit, const struct FitSizes sizes, uint start,
                        float value) {
  if (is_counted(value))
    atomic_inc(&fit->counts[start < sizes.message ? 0 : 1][bin_for(value, fit->window)]);
}

// The whole work-group calls this between the countings of a sample.
INLINE void advance_together(local struct Fit* fit, const Batch* batch, ulong frame,
                             const struct FitSizes sizes) {
  barrier(CLK_LOCAL_MEM_FENCE);
  // One work-item does it. With an `if` in this place, the compiler of PoCL 5 crashes.
  FOR_EACH_BELOW(item, 1) {
    advance_fit(fit, batch->is.scaling, sizes, sigma_of(batch->is.scaling, noise_of(batch, frame)));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// The gain and the output gain of stages/scale_fit.h. The whole work-group calls this.
INLINE float2 scale_of_frame(const Batch* batch, ulong frame, local struct Fit* fit) {
  const struct FitSizes sizes = batch->is.sizes;
  if (get_local_id(0) == 0) begin_fit(fit, batch->is.scaling, input_gain(batch, frame));
  barrier(CLK_LOCAL_MEM_FENCE);
  while (!fit->is_done) {
    FOR_EACH_BELOW(run, sample_runs(sizes.count)) {
      const uint start = start_of_run(run, sizes.count);
      float4 values = read_run(batch, frame, start);
      for (uint i = 0; i < SAMPLE_RUN; ++i, values = values.yzwx)
        count_value(fit, sizes, start, values.x);
    }
    advance_together(fit, batch, frame, sizes);
  }
  const float2 scale = (float2)(fit->gain, fit->output_gain);
  barrier(CLK_LOCAL_MEM_FENCE);
  return scale;
}

// As in plan/round.hpp.
typedef struct {
  float units;
  float input_gain;
  float factor;
  float output_gain;
  uint fillers;
  uint nans;
  uint passed;
  uint repeats;
  uint iterations;
  uint unsatisfied;
  uint undecided;
  uint unused[5];
} BlockState;

INLINE global uchar* workspace_at(global uchar* memory, const struct Workspaces workspaces,
                                  ulong index) {
  return memory + workspaces.at + index * workspaces.bytes;
}
INLINE global BlockState* state_of(global uchar* workspace) {
  return (global BlockState*)workspace;
}
INLINE global uchar* bits_of(global uchar* workspace) { return workspace + sizeof(BlockState); }
