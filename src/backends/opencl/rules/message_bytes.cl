// Messages of 8 bits.
#include "backends/opencl/rules/check_rules.cl"

// A size of 7 bits has 4 of exponent and 3 of mantissa, of itself plus 1/64. That sum keeps the
// step from shrinking toward zero, with no need for subnormal floats. It is scaled so that those
// bits are a float's own, at SIZE_BITS.
#define SIZE_BITS 0x07F00000u
#define SIZE_SHIFT 20
#define SIZE_BIAS 0x1p-6f
#define SIZE_SCALE 512.0f
#define SIZE_EXPONENT 0x38000000u

// Other bits are ignored.
INLINE Floats size_from(Words bits) {
  return fma(as_floats((bits & SIZE_BITS) | SIZE_EXPONENT), (Floats)SIZE_SCALE, (Floats)-SIZE_BIAS);
}

// Other bits are left over.
INLINE Words bits_for(Floats size) {
  return as_words(fma(size, (Floats)(1 / SIZE_SCALE), (Floats)(SIZE_BIAS / SIZE_SCALE))) +
         (1u << (SIZE_SHIFT - 1));
}

// A message's byte is its sign and its size. Both use the top 8 bits of a word, and `as_byte`
// leaves others over. It rounds `size` to what the byte stands for.
INLINE Words as_byte(Floats* size, Words sign) {
  const Words bits = bits_for(*size);
  *size = size_from(bits);
  return bitselect(bits << 4, sign, (Words)SIGN_BIT);
}

INLINE Floats from_byte(Words top) { return with_sign(size_from(top >> 4), top); }

// Puts four bytes of `as_byte` in a word, the first lowest.
INLINE uint packed_bytes(uint4 tops) {
  return tops.x >> 24 | (tops.y >> 16 & 0xFF00) | (tops.z >> 8 & 0xFF0000) | (tops.w & 0xFF000000);
}
