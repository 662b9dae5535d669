// The arithmetic of backends/keys/decoding.cl on a GPU, where a thread has one check.
#define KEY_LANES 1
// The loads of several edges are then in flight together.
#define FOR_EACH_EDGE _Pragma("unroll 4")
#define Reals float

COMMON float all_reals(float value) { return value; }
COMMON float magnitude(float value) { return fabs(value); }
COMMON float within(float value, float most) { return fmin(fmax(value, -most), most); }
COMMON float sum_of_lanes(float value) { return value; }
COMMON float power_of_2(float exponent) { return native_exp2(exponent); }
COMMON float quotient(float above, float below) { return native_divide(above, below); }
COMMON float log2_of_ratio(float above, float below) {
  return native_log2(above) - native_log2(below);
}

// Conversions are as slow as logarithms. In a sum with this, a whole number is the lowest bits.
#define ROUNDER 0x1.8p23f
COMMON float nearest_whole(float value) { return value + ROUNDER - ROUNDER; }
COMMON float load_steps(GLOBAL const short* from) {
  return as_float(as_uint(ROUNDER) + (uint)*from) - ROUNDER;
}
COMMON void store_steps(float whole, GLOBAL short* to) { *to = (short)as_uint(whole + ROUNDER); }
