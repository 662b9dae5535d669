// The arithmetic of backends/keys/decoding.cl on a GPU, where a thread has one check.
#define KEY_LANES 1
#define MOST_NOTED 32
// `noted` is a constant, and is less than the degree plus 8.
#define FOR_EACH_NOTED(j, noted, degree) \
  UNROLLED for (uint j = 0; (j) < (noted); ++(j)) if ((j) + 8 <= (noted) || (j) < (degree))
// The loads of several edges are then in flight together.
#define FEW_AT_ONCE _Pragma("unroll 4")
#define Reals float

COMMON float all_reals(float value) { return value; }
COMMON float magnitude(float value) { return fabs(value); }
COMMON float within(float value, float most) { return fmin(fmax(value, -most), most); }
COMMON float sum_of_lanes(float value) { return value; }
COMMON float fused(float value, float factor, float term) { return fma(value, factor, term); }
COMMON float power_of_2(float exponent) { return native_exp2(exponent); }
COMMON float quotient(float above, float below) { return native_divide(above, below); }
COMMON float log2_of_ratio(float above, float below) {
  return native_log2(above) - native_log2(below);
}
COMMON void note_down(float value, float* notes, uint place) { notes[place] = value; }
COMMON float note_at(const float* notes, uint place) { return notes[place]; }

// Conversions are as slow as logarithms. In a sum with this, a whole number is the lowest bits.
#define ROUNDER 0x1.8p23f
COMMON float real_of(int whole) { return as_float(as_uint(ROUNDER) + (uint)whole) - ROUNDER; }
COMMON float load_steps(GLOBAL const short* from) { return real_of(*from); }
COMMON float steps_between(GLOBAL const short* from, GLOBAL const short* less) {
  return real_of(*from - *less);
}
COMMON short steps_of(float value) { return (short)as_uint(value + ROUNDER); }
COMMON void store_steps(float value, GLOBAL short* to) { *to = steps_of(value); }
