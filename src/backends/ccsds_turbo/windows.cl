// A constituent decoder's pass over LANES windows. Besides what trellis.cl needs, the file that
// includes this one gives:
//   StoredLevel, StoredOdds         one lane's value in memory
//   load_levels, store_levels       a vector of the first, and likewise load_odds and store_odds
//   without_bias                    a loaded vector less ZERO_LEVEL, which storing adds
//   BUNDLE                          the windows in a bundle, as a constant
//   MOST_SUBWINDOWS                 in a window
//   FOR_EACH_PAIR                   a pragma for the loops over a subwindow's pairs of steps
#include "backends/ccsds_turbo/trellis.cl"

// NOLINTBEGIN(modernize-*,*-implicit-widening-*): this text is C, and its arrays are small.
#define FORWARD 0
#define BACKWARD 1

// The arrays of plan/turbo/ccsds_windows.h, from some window on.
typedef struct {
  struct CcsdsWindows cut;
  // The channel's LLR plus the other decoder's extrinsic one, and this decoder's extrinsic one.
  GLOBAL StoredLevel* inputs;
  GLOBAL StoredLevel* outputs;
  // This decoder's streams.
  GLOBAL StoredLevel* channel;
  GLOBAL StoredLevel* extrinsics;
  // The metrics that windows start from, and those that this decoder's warm-ups start from.
  GLOBAL StoredOdds* starts;
  GLOBAL StoredOdds* seeds;
} WindowArrays;

COMMON void load_edge(GLOBAL const StoredOdds* rows, uint direction, StateOdds* metrics) {
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) {
    metrics->of[state] = load_odds(rows + (direction * CCSDS_STATES + state) * EDGE_PITCH);
  }
}

COMMON void store_edge(const StateOdds* metrics, uint direction, GLOBAL StoredOdds* rows) {
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) {
    store_odds(metrics->of[state], rows + (direction * CCSDS_STATES + state) * EDGE_PITCH);
  }
}

// Reads the streams from 1 on.
COMMON void read_parities(const Variant is, const WindowArrays* at, uint subwindow,
                          StepLevels* steps) {
  const size_t first = subwindow * SUBWINDOW_STEPS * BUNDLE;
  UNROLLED for (uint stream = 1; stream < DECODER_STREAMS; ++stream) {
    if ((is.streams >> stream & 1) == 0) continue;
    GLOBAL const StoredLevel* const from = at->channel + stream * places_of(at->cut) + first;
    UNROLLED for (uint i = 0; i < SUBWINDOW_STEPS; ++i) steps[i].of[stream] =
        load_levels(from + i * BUNDLE);
  }
}

// A GPU's few threads cannot hide the wait for the parities, so `ahead` has this subwindow's
// already, and gets those of `next`.
COMMON void take_steps(const Variant is, const WindowArrays* at, uint subwindow, uint next,
                       StepLevels* ahead, StepLevels* steps) {
  GLOBAL const StoredLevel* const inputs = at->inputs + subwindow * SUBWINDOW_STEPS * BUNDLE;
  UNROLLED for (uint i = 0; i < SUBWINDOW_STEPS; ++i) {
    steps[i].of[0] = without_bias(load_levels(inputs + i * BUNDLE));
    UNROLLED for (uint stream = 1; stream < DECODER_STREAMS; ++stream) {
      if ((is.streams >> stream & 1) != 0) steps[i].of[stream] = without_bias(ahead[i].of[stream]);
    }
  }
  read_parities(is, at, next, ahead);
}

// Both directions normalise in the even steps.
COMMON void run_forward(const Variant is, const StepLevels* steps, StateOdds* alpha) {
  FOR_EACH_PAIR for (uint i = 0; i < SUBWINDOW_STEPS; i += 2) {
    StateOdds between;
    step_forward(is, &steps[i], true, alpha, &between);
    step_forward(is, &steps[i + 1], false, &between, alpha);
  }
}

COMMON void run_back(const Variant is, const StepLevels* steps, StateOdds* beta) {
  FOR_EACH_PAIR for (uint i = SUBWINDOW_STEPS; i != 0; i -= 2) {
    StateOdds between;
    step_back(is, &steps[i - 1], false, beta, &between);
    step_back(is, &steps[i - 2], true, &between, beta);
  }
}

// Finds the `count` alphas that follow the first.
COMMON void find_alphas(const Variant is, const StepLevels* steps, uint count, StateOdds* alphas) {
  FOR_EACH_PAIR for (uint i = 0; i < count; i += 2) {
    step_forward(is, &steps[i], true, &alphas[i], &alphas[i + 1]);
    if (i + 1 < count) step_forward(is, &steps[i + 1], false, &alphas[i + 1], &alphas[i + 2]);
  }
}

COMMON void weigh_subwindow(const Variant is, const WindowArrays* at, uint subwindow,
                            StepLevels* steps, const StateOdds* alphas, StateOdds* beta) {
  FOR_EACH_PAIR for (uint i = SUBWINDOW_STEPS; i != 0; i -= 2) {
    StateOdds between;
    step_back_and_weigh(is, &steps[i - 1], false, &alphas[i - 1], beta, &between);
    step_back_and_weigh(is, &steps[i - 2], true, &alphas[i - 2], &between, beta);
  }
  const size_t first = subwindow * SUBWINDOW_STEPS * BUNDLE;
  UNROLLED for (uint i = 0; i < SUBWINDOW_STEPS; ++i) {
    const size_t place = first + i * BUNDLE;
    store_levels(steps[i].of[0], at->outputs + place);
    UNROLLED for (uint stream = 0; stream < DECODER_STREAMS; ++stream) {
      if (is.soft && at->extrinsics)
        store_levels(steps[i].of[stream], at->extrinsics + stream * places_of(at->cut) + place);
    }
  }
}

// Each window runs up to its two edges, from its own metrics of the last iteration, and hands the
// results to its neighbours.
COMMON void warm_up_windows(const Variant is, const WindowArrays* at) {
  const uint count = at->cut.subwindows;
  const uint warm_up = at->cut.warm_up;
  StepLevels ahead[SUBWINDOW_STEPS];
  StepLevels steps[SUBWINDOW_STEPS];
  StateOdds alpha;
  StateOdds beta;
  read_parities(is, at, count - warm_up, ahead);
  load_edge(at->seeds, FORWARD, &alpha);
  load_edge(at->seeds, BACKWARD, &beta);
  NOT_UNROLLED
  for (uint i = count - warm_up; i < count; ++i) {
    take_steps(is, at, i, i + 1 < count ? i + 1 : warm_up - 1, ahead, steps);
    run_forward(is, steps, &alpha);
  }
  store_edge(&alpha, FORWARD, at->starts + 1);
  NOT_UNROLLED
  for (uint i = warm_up; i-- > 0;) {
    take_steps(is, at, i, max(i, 1U) - 1, ahead, steps);
    run_back(is, steps, &beta);
  }
  store_edge(&beta, BACKWARD, at->starts - 1);
}

#if IS_LONE_THREAD
// A CPU's cache holds all the alphas of its windows.
COMMON void run_windows(const Variant is, const WindowArrays* at) {
  const uint count = at->cut.subwindows;
  StepLevels steps[MOST_SUBWINDOWS][SUBWINDOW_STEPS];
  StateOdds alphas[MOST_SUBWINDOWS * SUBWINDOW_STEPS + 1];
  StepLevels ahead[SUBWINDOW_STEPS];
  read_parities(is, at, 0, ahead);
  load_edge(at->starts, FORWARD, alphas);
  for (uint i = 0; i < count; ++i) {
    take_steps(is, at, i, min(i + 1, count - 1), ahead, steps[i]);
    find_alphas(is, steps[i], SUBWINDOW_STEPS, &alphas[i * SUBWINDOW_STEPS]);
  }
  store_edge(&alphas[(count - at->cut.warm_up) * SUBWINDOW_STEPS], FORWARD, at->seeds);
  StateOdds beta;
  load_edge(at->starts, BACKWARD, &beta);
  for (uint i = count; i-- > 0;) {
    if (i + 1 == at->cut.warm_up) store_edge(&beta, BACKWARD, at->seeds);
    weigh_subwindow(is, at, i, steps[i], &alphas[i * SUBWINDOW_STEPS], &beta);
  }
}
#else
// A GPU keeps each subwindow's first alphas, and finds the others again in its registers.
COMMON void run_windows(const Variant is, const WindowArrays* at) {
  const uint count = at->cut.subwindows;
  StateOdds checkpoints[MOST_SUBWINDOWS - 1];
  StepLevels ahead[SUBWINDOW_STEPS];
  StepLevels steps[SUBWINDOW_STEPS];
  StateOdds alpha;
  StateOdds beta;
  read_parities(is, at, 0, ahead);
  load_edge(at->starts, FORWARD, &alpha);
  load_edge(at->starts, BACKWARD, &beta);
  NOT_UNROLLED
  for (uint i = 0; i + 1 < count; ++i) {
    take_steps(is, at, i, i + 1, ahead, steps);
    copy_odds(&alpha, &checkpoints[i]);
    if (i + at->cut.warm_up == count) store_edge(&alpha, FORWARD, at->seeds);
    run_forward(is, steps, &alpha);
  }
  NOT_UNROLLED
  for (uint i = count; i-- > 0;) {
    if (i + 1 == at->cut.warm_up) store_edge(&beta, BACKWARD, at->seeds);
    StateOdds alphas[SUBWINDOW_STEPS];
    take_steps(is, at, i, max(i, 1U) - 1, ahead, steps);
    copy_odds(&alpha, alphas);
    copy_odds(&checkpoints[max(i, 1U) - 1], &alpha);
    find_alphas(is, steps, SUBWINDOW_STEPS - 1, alphas);
    weigh_subwindow(is, at, i, steps, alphas, &beta);
  }
}
#endif
// NOLINTEND(modernize-*,*-implicit-widening-*)
