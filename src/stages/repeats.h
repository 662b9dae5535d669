// When every block of a frame has passed, the transport block's CRC cannot tell whether a further
// transmission belongs to it. That transmission is then decoded alone. If it fails, it is compared
// with the stored word.
#pragma once

#include "stages/encoding.h"
#include "stages/recovery.h"

COMMON_BEGIN

#define LEVELS 512

// The kinds of variable. A turbo code's first encoder gives other parity only after the place where
// a message changes, while any change of the message alters the other parity widely.
#define MESSAGE_BIT 0
#define FIRST_PARITY 1
#define SPREAD_PARITY 2
#define VARIABLE_KINDS 3

COMMON uint kind_of_variable(const struct Block* block, uint variable) {
  if (block->is.kind == TURBO_BLOCK) return variable % 3;
  return variable < block->is.workspaces.k ? MESSAGE_BIT : SPREAD_PARITY;
}

// For each level of magnitude, the sum of its values' votes.
struct Agreement {
  // Of the new transmission.
  uint sent[VARIABLE_KINDS][LEVELS];
  // Of the earlier transmissions' sums.
  uint earlier[LEVELS];
};

// The lower half of a sum of votes counts values, and the upper half those whose sign is not the
// word's. No block with HARQ has enough variables to overflow either.
COMMON uint vote_of(float value, uint bit) {
  if (!is_counted(value)) return 0;
  return (value < 0) != (bit != 0) ? 0x10001 : 1;
}
COMMON float values_in(uint votes) { return (float)(votes & 0xFFFF); }
COMMON float wrong_in(uint votes) { return (float)(votes >> 16); }

// NaN has no level, but it has no vote either.
COMMON uint place_of_vote(float value) { return (uint)level_for(value) % LEVELS; }

// Totals over the levels.
struct Signs {
  float count;
  float levels;
  // The same two of the values whose sign is not the word's.
  float wrong;
  float wrong_levels;
};

COMMON void add_votes(struct Signs* signs, int level, uint votes) {
  signs->count += values_in(votes);
  signs->levels += values_in(votes) * (float)level;
  signs->wrong += wrong_in(votes);
  signs->wrong_levels += wrong_in(votes) * (float)level;
}

// A fade or silence says nothing of the word either, but stays below this level. At any SNR, true
// LLRs of the wrong sign are a little under 1, so they show what is weak at the receiver's scale.
COMMON float faint_level(const struct Signs earlier) {
  const float level = earlier.levels / earlier.count;
  if (earlier.wrong < 8) return level - 8;
  return lesser(earlier.wrong_levels / earlier.wrong, level - 4);
}

COMMON bool are_unrelated(const struct Signs signs, float faint) {
  return signs.levels >= faint * signs.count &&
         signs.count - 2 * signs.wrong < greater(signs.count / 5, 3 * sqrt(signs.count));
}

COMMON float x_log_x(float x) { return x > 0 ? x * log(x) : 0; }

// What it costs to describe the signs, in nats, at their own rate of errors.
COMMON float entropy_of(uint votes) {
  return x_log_x(values_in(votes)) - x_log_x(wrong_in(votes)) -
         x_log_x(values_in(votes) - wrong_in(votes));
}

// The log of how much likelier it is that the parity's signs are random, than that they are wrong
// as often as the others.
COMMON float odds_of_random_parity(uint others, uint parity) {
  // Where the others are nearly random too, the two cases look alike.
  if (5 * wrong_in(others) >= 2 * values_in(others)) return 0;
  return entropy_of(others + parity) - entropy_of(others) - 0.6931472f * values_in(parity);
}

// In a true repeat, values of one magnitude are wrong equally often, whether they are parity or
// not. A payload that differs in a few bits breaks that in one of two ways. It changes a small part
// of an LDPC code's parity, which Mantel and Haenszel's test finds, with half as much again allowed
// for max-log LLRs. It makes a turbo code's parity random, which even a short block shows.
COMMON bool has_other_parity(LOCAL const struct Agreement* agreement, float count) {
  float excess = 0;
  float variance = 1;
  float odds_by_message = 0;
  float odds_by_others = 0;
  bool is_highest = true;
  for (int level = LEVELS - 1; level >= 0; --level) {
    const uint message = agreement->sent[MESSAGE_BIT][level];
    const uint others = message + agreement->sent[FIRST_PARITY][level];
    const uint parity = agreement->sent[SPREAD_PARITY][level];
    const float values = values_in(others + parity);
    const float wrong = wrong_in(others + parity);
    // Saturated values and hard bits hide how sure they were.
    const bool is_saturated = is_highest && 8 * values > count;
    is_highest = is_highest && values == 0;
    if (values == 0 || is_saturated) continue;
    odds_by_message += odds_of_random_parity(message, parity);
    odds_by_others += odds_of_random_parity(others, parity);
    if (4 * wrong > values) continue;
    excess += (wrong_in(parity) * values_in(others) - 1.5f * wrong_in(others) * values_in(parity)) /
              values;
    variance += wrong / values * values_in(others) * values_in(parity) / values;
    // The strongest values say most, and weaker ones must not drown them.
    if (excess > 5 * sqrt(variance)) return true;
  }
  // Odds of e^4, or about 55 to 1, are enough.
  return greater(odds_by_message, odds_by_others) > 4;
}

// The most that the rate of wrong signs is likely to be.
COMMON float highest_rate(uint votes) {
  return (wrong_in(votes) + 2 * sqrt(wrong_in(votes)) + 2) / values_in(votes);
}

COMMON bool exceeds_rate(uint votes, float rate) {
  const float expected = rate * values_in(votes);
  return wrong_in(votes) > expected + 3 * sqrt(expected) + 1;
}

// Parity that is sent alone has only itself to be compared with. If noise turns a share r of the
// weaker values, it turns under 4 r^3 of the stronger ones, while another payload turns both alike.
// Values of one magnitude are held to twice the earlier transmissions' rate.
COMMON bool are_strong_values_wrong(LOCAL const uint* votes, uint earlier) {
  uint all = 0;
  for (int level = 0; level < LEVELS; ++level) all += votes[level];
  uint weaker = 0;
  for (int level = 0; level < LEVELS; ++level) {
    if (votes[level] == 0) continue;
    if (votes[level] == all) return exceeds_rate(all, 2 * highest_rate(earlier));
    const float rate = values_in(weaker) >= 64 ? highest_rate(weaker) : 1;
    if (exceeds_rate(all - weaker, 4 * rate * rate * rate)) return true;
    weaker += votes[level];
  }
  return false;
}

COMMON bool contradicts(LOCAL const struct Agreement* agreement) {
  struct Signs all = {0, 0, 0, 0};
  struct Signs parity = all;
  struct Signs earlier = all;
  uint earlier_votes = 0;
  for (int level = 0; level < LEVELS; ++level) {
    add_votes(&all, level,
              agreement->sent[MESSAGE_BIT][level] + agreement->sent[FIRST_PARITY][level] +
                  agreement->sent[SPREAD_PARITY][level]);
    add_votes(&parity, level, agreement->sent[SPREAD_PARITY][level]);
    add_votes(&earlier, level, agreement->earlier[level]);
    earlier_votes += agreement->earlier[level];
  }
  if (all.count == 0 || earlier.count == 0) return false;
  const float faint = faint_level(earlier);
  const bool is_mostly_parity = 4 * parity.count > 3 * all.count;
  if (is_mostly_parity && parity.levels >= faint * parity.count &&
      are_strong_values_wrong(agreement->sent[SPREAD_PARITY], earlier_votes))
    return true;
  return are_unrelated(all, faint) || (parity.count >= 200 && are_unrelated(parity, faint)) ||
         has_other_parity(agreement, all.count);
}

struct RepeatRoom {
  struct EncoderRoom encoder;
  struct Agreement agreement;
  uint is_new;
};

// The block gets its stored bits back, unless this is new data, with which its sums start anew.
COMMON void settle_repeat(const struct Block* block, LOCAL struct RepeatRoom* room) {
  GLOBAL struct BlockState* const state = block->state;
  if (state->repeats == 0) return;
  LOCAL struct Agreement* const all = &room->agreement;
  GLOBAL float* const sums = block->harq_sums;
  const uint variables = block->is.workspaces.variables;
  const bool has_failed = state->unsatisfied != 0;
  uint nans = 0;
  FOR_EACH_BELOW(level, LEVELS) {
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (uint kind = 0; kind < VARIABLE_KINDS; ++kind) all->sent[kind][level] = 0;
    all->earlier[level] = 0;
  }
  if (is_first_in_group()) room->is_new = 0;
  encode_again(block, block->harq_bits, &room->encoder);
  FOR_EACH_BELOW(byte, has_failed ? 0 : bytes_of_bits(block)) {
    if (block->bits[byte] != block->harq_bits[byte]) atomic_or(&room->is_new, 1);
  }
  FOR_EACH_BELOW(i, has_failed ? variables : 0) {
    if (is_known_zero(block, i)) continue;
    const float value = with_input(block, i, 0, state->input_gain, &nans);
    atomic_add(&all->sent[kind_of_variable(block, i)][place_of_vote(value)],
               vote_of(value, block->word[i]));
    atomic_add(&all->earlier[place_of_vote(sums[i])], vote_of(sums[i], block->word[i]));
  }
  wait_for_group();
  if (is_first_in_group() && has_failed) room->is_new = contradicts(all);
  wait_for_group();
  const bool is_new = room->is_new != 0;
  FOR_EACH_BELOW(i, is_new ? variables : 0)
  sums[i] = with_input(block, i, 0, state->input_gain, &nans);
  if (!is_new) recall_bits(block);
  if (is_first_in_group() && !is_new) {
    state->passed = 1;
    state->iterations = state->unsatisfied = 0;
  }
}

COMMON_END
