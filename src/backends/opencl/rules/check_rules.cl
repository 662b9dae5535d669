// What a check sends, for WIDTH frames at once: cuda/check_rules.cuh has the same rules. LLRs are
// in units of log2. MIN_SUM and ADAPTS choose among them.
#include "backends/opencl/device/batch.cl"
#include "plan/ldpc/adaptive_rule.h"

#if WIDTH == 1
typedef float Floats;
typedef uint Words;
#define as_floats as_float
#define as_words as_uint
#elif WIDTH == 2
typedef float2 Floats;
typedef uint2 Words;
#define as_floats as_float2
#define as_words as_uint2
#else
typedef float4 Floats;
typedef uint4 Words;
#define as_floats as_float4
#define as_words as_uint4
#endif

#define MOST_IN_REGISTERS 8
// For a count that is known once its function is inlined. Compilers unroll fixed bounds sooner, and
// then keep the arrays in registers.
#define FOR_EACH_EDGE(j, count) \
  _Pragma("unroll") for (uint j = 0; j < MOST_IN_REGISTERS; ++j) if (j < (count))

// Of the product of (1 + odds) over some edges.
typedef struct {
  Floats even;
  Floats odd;
} Parts;

INLINE Parts parts_of_one(Floats odds) {
  const Parts parts = {(Floats)1, odds};
  return parts;
}

INLINE Parts with_edge(Parts parts, Floats odds) {
  const Parts more = {fma(odds, parts.odd, parts.even), fma(odds, parts.even, parts.odd)};
  return more;
}

INLINE Parts joined(Parts a, Parts b) {
  const Parts both = {fma(a.even, b.even, a.odd * b.odd), fma(a.even, b.odd, a.odd * b.even)};
  return both;
}

// Where the odds underflow, this is infinite or NaN, and fmin then leaves its other argument.
INLINE Floats llr_of(Parts parts) { return fabs(native_log2(parts.even) - native_log2(parts.odd)); }

typedef struct {
  Words sign;
  Floats least;
  Floats second;
  // Sum-product's, for all edges but the least reliable one.
  Parts others;
  Floats largest_odds;
  // Adaptive min-sum's sum.
  Floats weakness;
} CheckTotals;

typedef struct {
  Words sign;
  Floats least;
  Floats to_least;
  // For sum-product, the most that those may get.
  Floats to_others;
  Floats all_odds;
} Answers;

// `sign` has the check's syndrome bit in its top bit.
INLINE CheckTotals start_check(Words sign) {
  const Floats most = ADAPTS ? MESSAGE_LIMIT : INFINITY;
  const CheckTotals totals = {sign, most, most, {(Floats)1, (Floats)0}, (Floats)0, (Floats)-0.0f};
  return totals;
}

INLINE Floats weaknesses_of(Floats sizes) {
  // The upper bound changes nothing, but a GPU's multiply-add can clamp to both for free.
  return fmin(fmax(fma(sizes, (Floats)(-1 / ADAPTIVE_REACH_LOG2), (Floats)1), 0.0f), 1.0f);
}

INLINE void absorb(CheckTotals* totals, Floats incoming) {
  const Floats size = fabs(incoming);
  totals->sign ^= as_words(incoming);
  totals->second = fmin(totals->second, fmax(size, totals->least));
  totals->least = fmin(totals->least, size);
#if ADAPTS
  totals->weakness += weaknesses_of(size);
#elif !MIN_SUM
  const Floats odds = native_exp2(-size);
  totals->others = with_edge(totals->others, fmin(odds, totals->largest_odds));
  totals->largest_odds = fmax(odds, totals->largest_odds);
#endif
}

// Each edge can double the parts, so a check must call this at least every 64 edges.
INLINE void keep_in_range(CheckTotals* totals) {
  totals->others.odd /= totals->others.even;
  totals->others.even = 1;
}

INLINE Floats corrected(Floats size, const struct Rules rules) {
  return fmin(fmax(fma(size, (Floats)rules.scale, (Floats)(-rules.offset)), 0.0f), MESSAGE_LIMIT);
}

// `slope` is the `adaptive_slope` of the check's degree.
INLINE Answers finish_check(const CheckTotals* totals, float slope, const struct Rules rules) {
  Answers answers = {totals->sign, totals->least, (Floats)0, (Floats)0, (Floats)0};
#if ADAPTS
  const Floats excess = fma(weaknesses_of(totals->least), (Floats)-2, totals->weakness);
  const Floats scale =
      rules.scale *
      fmin(fmax(fma(excess, (Floats)-slope, (Floats)rules.start), LEAST_ADAPTIVE_FACTOR), 1.0f);
  answers.to_least = totals->second * scale;
  answers.to_others = totals->least * scale;
#elif MIN_SUM
  answers.to_least = corrected(totals->second, rules);
  answers.to_others = corrected(totals->least, rules);
#else
  answers.to_least = fmin(llr_of(totals->others), fmin(totals->second, MESSAGE_LIMIT));
  answers.to_others = fmin(totals->least, MESSAGE_LIMIT);
  const Parts all_edges = with_edge(totals->others, totals->largest_odds);
  answers.all_odds = native_divide(all_edges.odd, all_edges.even);
#endif
  return answers;
}

INLINE Floats size_for(const Answers* answers, Floats incoming) {
  Floats to_others = answers->to_others;
#if !MIN_SUM
  const Floats odds = native_exp2(-fabs(incoming));
  const Parts without = {fma(-answers->all_odds, odds, (Floats)1), answers->all_odds - odds};
  to_others = fmin(llr_of(without), to_others);
#endif
  return fabs(incoming) == answers->least ? answers->to_least : to_others;
}

// A sign is the top bit of its word.
INLINE Words sign_for(const Answers* answers, Floats incoming) {
  return answers->sign ^ as_words(incoming);
}

INLINE Floats with_sign(Floats size, Words sign) {
  return as_floats(as_words(size) ^ (sign & SIGN_BIT));
}

// What each of `count` edges gets, if it is then rounded to 8 bits. An edge that the check lacks is
// infinite.
INLINE void answer_each(const uint count, uint degree, const Floats* incoming,
                        const struct Rules rules, Floats* sizes) {
#if MIN_SUM
  CheckTotals totals = start_check(0);
  FOR_EACH_EDGE (j, count) absorb(&totals, incoming[j]);
  const Answers answers = finish_check(&totals, adaptive_slope(degree), rules);
  FOR_EACH_EDGE (j, count) sizes[j] = size_for(&answers, incoming[j]);
#else
  // The parts of the edges before one are joined with those of the edges after it. Each run starts
  // with odds that limit a message to 120, where they would underflow.
  Floats odds[MOST_IN_REGISTERS];
  Parts before[MOST_IN_REGISTERS];
  const Parts limit = {(Floats)1, (Floats)0x1p-120f};
  before[0] = limit;
  FOR_EACH_EDGE (j, count) {
    odds[j] = native_exp2(-fabs(incoming[j]));
    if (j > 0) before[j] = with_edge(before[j - 1], odds[j - 1]);
  }
  sizes[count - 1] = llr_of(before[count - 1]);
  Parts after = with_edge(limit, odds[count - 1]);
  FOR_EACH_EDGE (back, count - 2) {
    const uint j = count - 2 - back;
    sizes[j] = llr_of(joined(before[j], after));
    after = with_edge(after, odds[j]);
  }
  sizes[0] = llr_of(after);
#endif
}
