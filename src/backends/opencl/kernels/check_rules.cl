// What a check sends, for WIDTH frames at once: cuda/check_rules.cuh has the same rules. LLRs are
// in units of log2. MIN_SUM chooses between them.

#if WIDTH == 1
typedef float Floats;
typedef uint Words;
#define as_floats as_float
#define as_words as_uint
#else
typedef float4 Floats;
typedef uint4 Words;
#define as_floats as_float4
#define as_words as_uint4
#endif

typedef struct {
  Words sign;
  Floats least;
  Floats second;
  // Sum-product's: of the product of (1 + odds) over all edges but the least reliable one.
  Floats even;
  Floats odd;
  Floats largest_odds;
} Totals;

typedef struct {
  Words sign;
  Floats least;
  Floats to_least;
  // For sum-product, the most that those may get.
  Floats to_others;
  Floats all_odds;
} Answers;

// `sign` has the check's syndrome bit in its top bit.
INLINE Totals start_check(Words sign) {
  const Totals totals = {sign, (Floats)INFINITY, (Floats)INFINITY, (Floats)1, (Floats)0, (Floats)0};
  return totals;
}

INLINE void absorb(Totals* totals, Floats incoming) {
  const Floats size = fabs(incoming);
  totals->sign ^= as_words(incoming);
  totals->second = fmin(totals->second, fmax(size, totals->least));
  totals->least = fmin(totals->least, size);
#if !MIN_SUM
  const Floats odds = native_exp2(-size);
  const Floats joining = fmin(odds, totals->largest_odds);
  totals->largest_odds = fmax(odds, totals->largest_odds);
  const Floats even = fma(joining, totals->odd, totals->even);
  totals->odd = fma(joining, totals->even, totals->odd);
  totals->even = even;
#endif
}

// Each edge can double the parts, so a check must call this at least every 64 edges.
INLINE void keep_in_range(Totals* totals) {
  totals->odd /= totals->even;
  totals->even = 1;
}

// Where the odds underflow, a logarithm is infinite or NaN, and fmin then leaves the ceiling.
INLINE Floats log_of_ratio(Floats even, Floats odd, Floats ceiling) {
  return fmin(fabs(native_log2(even) - native_log2(odd)), ceiling);
}

INLINE Floats corrected(Floats size, const struct Rules rules) {
  return fmin(fmax(fma(size, (Floats)rules.scale, (Floats)(-rules.offset)), 0.0f), MESSAGE_LIMIT);
}

INLINE Answers finish_check(const Totals* totals, const struct Rules rules) {
  Answers answers = {totals->sign, totals->least, (Floats)0, (Floats)0, (Floats)0};
#if MIN_SUM
  answers.to_least = corrected(totals->second, rules);
  answers.to_others = corrected(totals->least, rules);
#else
  answers.to_least = log_of_ratio(totals->even, totals->odd, fmin(totals->second, MESSAGE_LIMIT));
  answers.to_others = fmin(totals->least, MESSAGE_LIMIT);
  answers.all_odds = native_divide(fma(totals->largest_odds, totals->even, totals->odd),
                                   fma(totals->largest_odds, totals->odd, totals->even));
#endif
  return answers;
}

INLINE Floats size_for(const Answers* answers, Floats incoming) {
  Floats to_others = answers->to_others;
#if !MIN_SUM
  const Floats odds = native_exp2(-fabs(incoming));
  to_others =
      log_of_ratio(fma(-answers->all_odds, odds, (Floats)1), answers->all_odds - odds, to_others);
#endif
  return fabs(incoming) == answers->least ? answers->to_least : to_others;
}

INLINE Words sign_for(const Answers* answers, Floats incoming) {
  return (answers->sign ^ as_words(incoming)) & SIGN_BIT;
}

INLINE Floats with_sign(Floats size, Words sign) { return as_floats(as_words(size) | sign); }

// A message of 8 bits has its sign, and 4 bits of exponent and 3 of mantissa of its size plus 1/64.
// That sum keeps the step from shrinking toward zero, with no need for subnormal floats.
#define BYTE_BIAS 0x1p-6f
#define BYTE_BIAS_BITS 0x3C800000u

// Returns the byte, and rounds `size` to what it stands for.
INLINE Words as_byte(Floats* size, Words sign) {
  const Words rounded = (as_words(*size + BYTE_BIAS) + 0x80000u) & 0xFFF00000u;
  *size = as_floats(rounded) - BYTE_BIAS;
  return (rounded - BYTE_BIAS_BITS) >> 20 | sign >> 24;
}

// From the top 8 bits of each word.
INLINE Floats from_byte(Words top) {
  return with_sign(as_floats((top >> 4 & 0x07F00000u) + BYTE_BIAS_BITS) - BYTE_BIAS,
                   top & SIGN_BIT);
}
