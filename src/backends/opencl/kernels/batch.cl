// The caller's arrays, and how its values become LLRs: plan/batch.hpp and plan/input_format.hpp.

// Kernels that must agree with one another may not have their sums fused at the compiler's whim.
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define LN2 0.69314718f
#define LOG2E 1.44269504f
#define SIGN_BIT 0x80000000u

// A buffer that the call lacks is null.
#define BATCH_PARAMETERS                                                                          \
  const struct BatchFacts batch_facts, global const uchar *batch_input,                           \
      global const uchar *batch_syndromes, global uchar *batch_bits, global uchar *batch_soft,    \
      global uchar *batch_extrinsic, global uchar *batch_outcomes, global uchar *batch_blocks_ok, \
      global const uint *batch_positions
#define BATCH                                                                    \
  {batch_facts,     batch_input,    batch_syndromes, batch_bits,     batch_soft, \
   batch_extrinsic, batch_outcomes, batch_blocks_ok, batch_positions}

typedef struct {
  struct BatchFacts is;
  global const uchar* input;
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

// Before the gain. It may be NaN or infinite.
INLINE float input_llr(const Batch* batch, global const uchar* frame, uint index) {
  float value;
  switch (batch->is.encoding) {
    case ENCODING_F32: value = ((global const float*)frame)[index]; break;
    case ENCODING_F16: value = vload_half(index, (global const half*)frame); break;
    case ENCODING_I16: value = ((global const short*)frame)[index]; break;
    case ENCODING_I8: value = ((global const char*)frame)[index]; break;
    default: value = get_bit(frame, index) ? -1.0f : 1.0f; break;
  }
  return batch->is.probabilities ? log(1 - value) - log(value) : value;
}

// After the gain, for a variable's place in the input, which may be NOT_SENT or SHORTENED.
INLINE float llr_from(const Batch* batch, global const uchar* frame, int source, float gain) {
  if (source < 0) return source == SHORTENED ? CERTAIN_LLR : 0;
  return input_llr(batch, frame, source) * gain;
}

INLINE float bounded_llr(float llr) {
  return isnan(llr) ? 0 : clamp(llr, -CERTAIN_LLR, CERTAIN_LLR);
}

// The total and the count of some values' magnitudes. The whole work-group calls this, with a
// float2 of `room` for each work-item. Its size alone decides the order of the sum.
INLINE float2 sum_magnitudes(const Batch* batch, global const uchar* frame, uint first, uint count,
                             local float2* room) {
  const uint own = get_local_id(0);
  float2 sum = 0;
  for (uint i = own; i < count; i += get_local_size(0)) {
    const float magnitude = fabs(input_llr(batch, frame, first + i));
    if (magnitude > 1 / LARGEST_MAGNITUDE && magnitude < LARGEST_MAGNITUDE)
      sum += (float2)(magnitude, 1);
  }
  room[own] = sum;
  for (uint width = get_local_size(0); width > 1; width = (width + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < width / 2) room[own] += room[own + (width + 1) / 2];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = room[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return sum;
}

INLINE float gain_for(float wanted_magnitude, float2 sum) {
  return sum.y > 0 ? wanted_magnitude * (sum.y / sum.x) : wanted_magnitude;
}

// As in plan/round.hpp.
typedef struct {
  float nats_per_unit;
  uint fillers;
  uint nans;
  uint passed;
  uint iterations;
  uint unsatisfied;
  uint undecided;
  uint unused;
} SlotState;

INLINE global uchar* slot_at(global uchar* memory, const struct Slots slots, ulong index) {
  return memory + slots.at + index * slots.bytes;
}
INLINE global SlotState* state_of(global uchar* slot) { return (global SlotState*)slot; }
INLINE global uchar* bits_of(global uchar* slot) { return slot + sizeof(SlotState); }
