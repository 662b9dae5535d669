// How the quasi-cyclic kernel keeps what a check sent over `count` edges, which are at most 8.
// `take_out` subtracts those messages from `values`, and `put_in` adds new ones. Zero holds none.

#if MIN_SUM
// There are only two sizes. From the top, a word has the byte of each as it goes to a positive
// value, the values' signs, and a bit for each edge that was the least reliable and got the first.
typedef uint Sent;

INLINE void take_out(Sent sent, const uint count, float* values) {
  const float to_least = from_byte(sent);
  const float to_others = from_byte(sent << 8);
  FOR_EACH_EDGE (j, count) {
    values[j] -= with_sign(sent & 1 << j ? to_least : to_others, sent << (24 - count + j));
  }
}

// A GPU multiplies twice as fast as it selects, and these products are exact.
INLINE Sent put_in(const Answers* answers, const uint count, float* values) {
  float to_least = answers->to_least;
  float to_others = answers->to_others;
  const uint bytes = (as_byte(&to_least, answers->sign) & 0xFF000000) |
                     (as_byte(&to_others, answers->sign) >> 8 & 0xFF0000);
  const float unit = with_sign(1, answers->sign);
  float least_bits = 0x1p23f;
  uint signs = 0;
  FOR_EACH_EDGE (j, count) {
    const float is_least = fabs(values[j]) == answers->least ? 1.0f : 0.0f;
    least_bits = fma(is_least, 1 << j, least_bits);
    signs = signs << 1 | as_uint(values[j]) >> 31;
    const float size = fma(is_least, to_least - to_others, to_others);
    values[j] = fma(with_sign(size, as_uint(values[j])), unit, values[j]);
  }
  return bytes | signs << 8 | (as_uint(least_bits) & 0xFF);
}

INLINE uint first_word(Sent sent) { return sent; }
#else
// A byte for each edge.
typedef uint2 Sent;

INLINE void take_out(Sent sent, const uint count, float* values) {
  FOR_EACH_EDGE (j, count) values[j] -= from_byte((j < 4 ? sent.x : sent.y) << (24 - j % 4 * 8));
}

INLINE Sent put_in(const Answers* answers, const uint count, float* values) {
  uint bytes[MOST_IN_REGISTERS] = {0};
  FOR_EACH_EDGE (j, count) {
    float size = size_for(answers, values[j]);
    const uint sign = sign_for(answers, values[j]);
    bytes[j] = as_byte(&size, sign);
    values[j] += with_sign(size, sign);
  }
  return (Sent)(packed_bytes((uint4)(bytes[0], bytes[1], bytes[2], bytes[3])),
                packed_bytes((uint4)(bytes[4], bytes[5], bytes[6], bytes[7])));
}

// It has all of the first 4 edges.
INLINE uint first_word(Sent sent) { return sent.x; }
#endif
