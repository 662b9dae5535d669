// One step of a constituent decoder of the CCSDS turbo code, for the CPU, CUDA and OpenCL.
//
// The metrics are probabilities, so exact MAP costs only a multiplication and an addition for each
// branch. The LLRs are integers, and a level is a logarithm in which a doubling is OCTAVE. The file
// that includes this one gives the arithmetic of LANES windows:
//   Levels, Odds          the vectors, with + and - for the first, and * and + for the second
//   odds_of, level_of     to and fro, where the level of 1 is unit_level()
//   IS_LONE_THREAD        1 if the group is one thread of a CPU, and otherwise 0
//   all_odds, larger_odds, multiply_add
#include "plan/turbo/ccsds_windows.h"

// NOLINTBEGIN(modernize-*): this text is C.
// A bit is stored as the level of the square root of its odds. Its two values then multiply a
// branch by factors that are each other's inverse.
#define LEVELS_IN_AN_LLR (0.72134752f * OCTAVE)
// Within these LLRs, a step multiplies the sum of the metrics by 1 to e^26. They are brought back
// in every second step, so no product of them leaves the range of a float.
#define LARGEST_INPUT_LLR 20.0f
#define LARGEST_PARITY_LLR 10.0f

// It is a constant wherever it is used.
typedef struct {
  // A bit for each stream of a decoder that is in use.
  uint streams;
  bool max_log;
  bool soft;
} Variant;

typedef struct {
  Odds of[CCSDS_STATES];
} StateOdds;

typedef struct {
  Levels of[DECODER_STREAMS];
} StepLevels;

// For each value that a step's bits can have.
typedef struct {
  Odds of[1 << DECODER_STREAMS];
} BranchOdds;

COMMON Odds either(const Variant is, Odds a, Odds b) {
  return is.max_log ? larger_odds(a, b) : a + b;
}

// a b, or c.
COMMON Odds product_or(const Variant is, Odds a, Odds b, Odds c) {
  return is.max_log ? larger_odds(a * b, c) : multiply_add(a, b, c);
}

// The branch's bit in each stream. At rate 1/6, the first encoder has all three outputs.
COMMON uint label_of(const Variant is, uint state, uint input) {
  const struct Trellis trellis = ccsds_trellis(5);
  return (input | nth_parity(trellis, 0, state, input) << 1 |
          nth_parity(trellis, 1, state, input) << 2 | nth_parity(trellis, 2, state, input) << 3) &
         is.streams;
}

// If it `normalises`, they are divided by the sum of the metrics.
COMMON BranchOdds branches_of(const Variant is, const StepLevels* step, const StateOdds* metrics,
                              bool normalises) {
  Odds sums[4];
  UNROLLED for (uint i = 0; i < 4; ++i) {
    sums[i] = either(is, either(is, metrics->of[i], metrics->of[i + 4]),
                     either(is, metrics->of[i + 8], metrics->of[i + 12]));
  }
  const Odds sum = either(is, either(is, sums[0], sums[1]), either(is, sums[2], sums[3]));
  const Levels start = normalises ? unit_level() + unit_level() - level_of(sum) : unit_level();
  BranchOdds branches;
  UNROLLED for (uint label = 0; label < 1 << DECODER_STREAMS; ++label) {
    if ((label & ~is.streams) != 0) continue;
    Levels level = start;
    UNROLLED for (uint stream = 0; stream < DECODER_STREAMS; ++stream) {
      if ((is.streams >> stream & 1) == 0) continue;
      level = (label >> stream & 1) != 0 ? level - step->of[stream] : level + step->of[stream];
    }
    branches.of[label] = odds_of(level);
  }
  return branches;
}

COMMON void copy_odds(const StateOdds* from, StateOdds* to) {
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) to->of[state] = from->of[state];
}

// `next` must be another array than `alpha`.
COMMON void step_forward(const Variant is, const StepLevels* step, bool normalises,
                         const StateOdds* alpha, StateOdds* next) {
  const BranchOdds branches = branches_of(is, step, alpha, normalises);
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) {
    const uint from = state << 1 & (CCSDS_STATES - 1);
    const uint bit = state >> (CCSDS_MEMORY - 1) ^ feedback(ccsds_trellis(2), from);
    next->of[state] =
        product_or(is, alpha->of[from], branches.of[label_of(is, from, bit)],
                   alpha->of[from + 1] * branches.of[label_of(is, from + 1, bit ^ 1)]);
  }
}

COMMON void step_back(const Variant is, const StepLevels* step, bool normalises,
                      const StateOdds* beta, StateOdds* previous) {
  const BranchOdds branches = branches_of(is, step, beta, normalises);
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) {
    const uint next = next_state(ccsds_trellis(2), state, 0);
    previous->of[state] =
        product_or(is, beta->of[next], branches.of[label_of(is, state, 0)],
                   beta->of[next ^ CCSDS_STATES / 2] * branches.of[label_of(is, state, 1)]);
  }
}

// As `step_back`. It also replaces the step's levels by the extrinsic ones: that of the input, and
// for soft output the others too. These are the levels of the odds, not of their root.
COMMON void step_back_and_weigh(const Variant is, StepLevels* step, bool normalises,
                                const StateOdds* alpha, const StateOdds* beta,
                                StateOdds* previous) {
  const BranchOdds branches = branches_of(is, step, beta, normalises);
  const uint streams = is.soft ? DECODER_STREAMS : 1;
  // A CPU would wait for one long chain of sums, so there each has two halves.
  const uint halves = IS_LONE_THREAD ? 2 : 1;
  Odds totals[DECODER_STREAMS][2][2];
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) {
    Odds onward[2];
    UNROLLED for (uint bit = 0; bit < 2; ++bit) {
      const uint label = label_of(is, state, bit);
      onward[bit] = beta->of[next_state(ccsds_trellis(2), state, bit)] * branches.of[label];
      UNROLLED for (uint stream = 0; stream < streams; ++stream) {
        Odds* const total = &totals[stream][label >> stream & 1][state % halves];
        *total = state < halves ? alpha->of[state] * onward[bit]
                                : product_or(is, alpha->of[state], onward[bit], *total);
      }
    }
    previous->of[state] = either(is, onward[0], onward[1]);
  }
  // This keeps a posterior within about 41.
  const Odds least = all_odds(0x1p-60f);
  UNROLLED for (uint stream = 0; stream < streams; ++stream) {
    const Odds zero =
        halves == 1 ? totals[stream][0][0] : either(is, totals[stream][0][0], totals[stream][0][1]);
    const Odds one =
        halves == 1 ? totals[stream][1][0] : either(is, totals[stream][1][0], totals[stream][1][1]);
    step->of[stream] = level_of(multiply_add(one, least, zero)) -
                       level_of(multiply_add(zero, least, one)) - step->of[stream] -
                       step->of[stream];
  }
}
// NOLINTEND(modernize-*)
