// A constituent decoder's pass over LANES windows. Besides what trellis.cl needs, the file that
// includes this one gives:
//   StoredLevel, StoredOdds         one lane's value in memory
//   load_levels, store_levels       a vector of the first, and likewise load_odds and store_odds
//   MOST_SUBWINDOWS                 in a window
//   FOR_EACH_PAIR                   a pragma for the loops over a subwindow's pairs of steps
#include "backends/ccsds_turbo/trellis.cl"

// NOLINTBEGIN(modernize-*): this text is C.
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

COMMON void load_edge(const WindowArrays* at, GLOBAL const StoredOdds* rows, uint direction,
                      StateOdds* metrics) {
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) {
    metrics->of[state] = load_odds(rows + (direction * CCSDS_STATES + state) * edge_pitch(at->cut));
  }
}

COMMON void store_edge(const WindowArrays* at, const StateOdds* metrics, uint direction,
                       GLOBAL StoredOdds* rows) {
  UNROLLED for (uint state = 0; state < CCSDS_STATES; ++state) {
    store_odds(metrics->of[state], rows + (direction * CCSDS_STATES + state) * edge_pitch(at->cut));
  }
}

COMMON void read_steps(const Variant is, const WindowArrays* at, uint subwindow,
                       StepLevels* steps) {
  UNROLLED for (uint i = 0; i < SUBWINDOW_STEPS; ++i) {
    const uint place = (subwindow * SUBWINDOW_STEPS + i) * at->cut.windows;
    steps[i].of[0] = load_levels(at->inputs + place);
    UNROLLED for (uint stream = 1; stream < DECODER_STREAMS; ++stream) {
      if ((is.streams >> stream & 1) != 0)
        steps[i].of[stream] = load_levels(at->channel + (stream * places_of(at->cut) + place));
    }
  }
}

// Both directions normalise in the even steps.
COMMON void run_forward(const Variant is, const WindowArrays* at, uint subwindow,
                        StateOdds* alpha) {
  StepLevels steps[SUBWINDOW_STEPS];
  read_steps(is, at, subwindow, steps);
  FOR_EACH_PAIR for (uint i = 0; i < SUBWINDOW_STEPS; i += 2) {
    StateOdds between;
    step_forward(is, &steps[i], true, alpha, &between);
    step_forward(is, &steps[i + 1], false, &between, alpha);
  }
}

COMMON void run_back(const Variant is, const WindowArrays* at, uint subwindow, StateOdds* beta) {
  StepLevels steps[SUBWINDOW_STEPS];
  read_steps(is, at, subwindow, steps);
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
  UNROLLED for (uint i = 0; i < SUBWINDOW_STEPS; ++i) {
    const uint place = (subwindow * SUBWINDOW_STEPS + i) * at->cut.windows;
    store_levels(steps[i].of[0], at->outputs + place);
    UNROLLED for (uint stream = 0; stream < DECODER_STREAMS; ++stream) {
      if (is.soft && at->extrinsics)
        store_levels(steps[i].of[stream], at->extrinsics + (stream * places_of(at->cut) + place));
    }
  }
}

// Each window runs up to its two edges, from its own metrics of the last iteration, and hands the
// results to its neighbours.
COMMON void warm_up_windows(const Variant is, const WindowArrays* at) {
  StateOdds metrics;
  load_edge(at, at->seeds, FORWARD, &metrics);
  NOT_UNROLLED
  for (uint i = at->cut.subwindows - at->cut.warm_up; i < at->cut.subwindows; ++i)
    run_forward(is, at, i, &metrics);
  store_edge(at, &metrics, FORWARD, at->starts + 1);
  load_edge(at, at->seeds, BACKWARD, &metrics);
  NOT_UNROLLED
  for (uint i = at->cut.warm_up; i-- > 0;) run_back(is, at, i, &metrics);
  store_edge(at, &metrics, BACKWARD, at->starts - 1);
}

#if IS_LONE_THREAD
// A CPU's cache holds all the alphas of its windows.
COMMON void run_windows(const Variant is, const WindowArrays* at) {
  const uint count = at->cut.subwindows;
  StepLevels steps[MOST_SUBWINDOWS][SUBWINDOW_STEPS];
  StateOdds alphas[MOST_SUBWINDOWS * SUBWINDOW_STEPS + 1];
  load_edge(at, at->starts, FORWARD, alphas);
  for (uint i = 0; i < count; ++i) {
    read_steps(is, at, i, steps[i]);
    find_alphas(is, steps[i], SUBWINDOW_STEPS, &alphas[i * SUBWINDOW_STEPS]);
  }
  store_edge(at, &alphas[(count - at->cut.warm_up) * SUBWINDOW_STEPS], FORWARD, at->seeds);
  StateOdds beta;
  load_edge(at, at->starts, BACKWARD, &beta);
  for (uint i = count; i-- > 0;) {
    if (i + 1 == at->cut.warm_up) store_edge(at, &beta, BACKWARD, at->seeds);
    weigh_subwindow(is, at, i, steps[i], &alphas[i * SUBWINDOW_STEPS], &beta);
  }
}
#else
// A GPU keeps each subwindow's first alphas, and finds the others again in its registers.
COMMON void run_windows(const Variant is, const WindowArrays* at) {
  StateOdds checkpoints[MOST_SUBWINDOWS];
  StateOdds metrics;
  load_edge(at, at->starts, FORWARD, &metrics);
  NOT_UNROLLED
  for (uint i = 0; i < at->cut.subwindows; ++i) {
    copy_odds(&metrics, &checkpoints[i]);
    if (i + at->cut.warm_up == at->cut.subwindows) store_edge(at, &metrics, FORWARD, at->seeds);
    if (i + 1 < at->cut.subwindows) run_forward(is, at, i, &metrics);
  }
  load_edge(at, at->starts, BACKWARD, &metrics);
  NOT_UNROLLED
  for (uint i = at->cut.subwindows; i-- > 0;) {
    if (i + 1 == at->cut.warm_up) store_edge(at, &metrics, BACKWARD, at->seeds);
    StepLevels steps[SUBWINDOW_STEPS];
    StateOdds alphas[SUBWINDOW_STEPS];
    read_steps(is, at, i, steps);
    copy_odds(&checkpoints[i], alphas);
    find_alphas(is, steps, SUBWINDOW_STEPS - 1, alphas);
    weigh_subwindow(is, at, i, steps, alphas, &metrics);
  }
}
#endif
// NOLINTEND(modernize-*)
