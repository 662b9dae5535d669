// The iterations of a CCSDS turbo block, which a group takes. Besides what windows.cl needs, the
// file that includes this one gives:
//   ZERO_LEVEL            the StoredLevel of an LLR of 0
//   stored_odds           a StoredOdds from a float
//   PASS                  how the functions of a whole pass are declared
#include "backends/ccsds_turbo/windows.cl"
#include "core/group.h"
#include "plan/input.h"

// NOLINTBEGIN(modernize-*,*-implicit-widening-*): this text is C, and its arrays are small.
// The places are a multiple of this.
#define HANDED_AT_ONCE (SUBWINDOW_STEPS * LANES)

typedef struct {
  struct CcsdsWindows cut;
  // As in CcsdsPlan.
  GLOBAL const ushort* sources;
  GLOBAL const float* llrs;
  // Null unless they are wanted.
  GLOBAL float* posteriors;
  GLOBAL uchar* bits;
  // The decoder's own arrays, with the sizes of plan/turbo/ccsds_windows.h.
  GLOBAL StoredLevel* exchanged;
  GLOBAL StoredLevel* channel;
  GLOBAL StoredOdds* edges;
} CcsdsBlock;

// The block's iterations, and its posteriors that are below each of the two magnitudes.
typedef struct {
  uint iterations;
  uint undecided;
  uint unsure;
} Doubts;

// The bit of the decoder's stream `stream`, from 1, among a step's parities. It is -1 if the code
// lacks it.
COMMON int parity_of_stream(uint parities, uint decoder, uint stream) {
  const struct Trellis trellis = ccsds_trellis(parities);
  int which = -1;
  for (uint i = first_parity(trellis, decoder); i < first_parity(trellis, decoder + 1); ++i) {
    if (taps_of_parity(trellis, i) == taps_of_parity(ccsds_trellis(5), stream - 1)) which = (int)i;
  }
  return which;
}

COMMON int clipped(int level, float largest_llr) {
  const int largest = (int)(largest_llr * LEVELS_IN_AN_LLR);
  return max(-largest, min(largest, level));
}

// The cast rounds a positive number down. A CPU would mispredict a branch on the sign.
COMMON StoredLevel stored_llr(float llr, float largest) {
  const int level = (int)(llr * LEVELS_IN_AN_LLR + 65536.5f) - 65536;
  return (StoredLevel)(ZERO_LEVEL + clipped(level, largest));
}

COMMON WindowArrays arrays_from(const CcsdsBlock* block, uint decoder, uint window) {
  const struct CcsdsWindows cut = block->cut;
  const uint places = places_of(cut);
  const uint rows = 2 * CCSDS_STATES * EDGE_PITCH;
  const uint first = first_place_of(cut, window);
  GLOBAL StoredLevel* const channel = block->channel + (decoder * DECODER_STREAMS * places + first);
  const WindowArrays arrays = {cut,
                               block->exchanged + first,
                               block->exchanged + (places + first),
                               channel,
                               block->posteriors ? channel + 2 * DECODER_STREAMS * places : 0,
                               block->edges + (CCSDS_MARGIN + window),
                               block->edges + ((1 + decoder) * rows + CCSDS_MARGIN + window)};
  return arrays;
}

// Only the variant that is not `is_lean` reads the streams that the code lacks.
COMMON void load_channel(const CcsdsBlock* block, bool is_lean) {
  const struct CcsdsWindows cut = block->cut;
  const uint places = places_of(cut);
  // Where each stream is among a step's LLRs. The second decoder's input is not among them.
  int columns[2 * DECODER_STREAMS];
  bool is_loaded[2 * DECODER_STREAMS];
  UNROLLED for (uint i = 0; i < 2 * DECODER_STREAMS; ++i) {
    const uint stream = i % DECODER_STREAMS;
    columns[i] = stream == 0 ? 0 : 1 + parity_of_stream(cut.parities, i / DECODER_STREAMS, stream);
    is_loaded[i] = stream == 0 || columns[i] != 0 || !is_lean;
  }
  // A thread takes a subwindow, and starts all its loads before it stores anything.
  FOR_EACH_BELOW(item, cut.windows * cut.subwindows) {
    const uint window = item % cut.windows;
    const uint first_step = (window * cut.subwindows + item / cut.windows) * SUBWINDOW_STEPS;
    const uint place = first_place_of(cut, window) + item / cut.windows * SUBWINDOW_STEPS * BUNDLE;
    float llrs[2 * DECODER_STREAMS][SUBWINDOW_STEPS];
    UNROLLED for (uint i = 0; i < 2 * DECODER_STREAMS; ++i) {
      UNROLLED for (uint step = 0; step < SUBWINDOW_STEPS; ++step) {
        const bool is_sent = first_step + step < cut.k + CCSDS_MEMORY;
        const uint index = (1 + cut.parities) * (first_step + step) + columns[i];
        llrs[i][step] = !is_sent ? CERTAIN_LLR : i == 0 || columns[i] != 0 ? block->llrs[index] : 0;
      }
    }
    UNROLLED for (uint i = 0; i < 2 * DECODER_STREAMS; ++i) {
      if (!is_loaded[i]) continue;
      GLOBAL StoredLevel* const to = block->channel + (i * places + place);
      UNROLLED for (uint step = 0; step < SUBWINDOW_STEPS; ++step) {
        const float largest = i == 0 ? LARGEST_INPUT_LLR : LARGEST_PARITY_LLR;
        const StoredLevel level = stored_llr(llrs[i][step], largest);
        to[step * BUNDLE] = level;
        if (i == 0) block->exchanged[place + step * BUNDLE] = level;
      }
    }
  }
  // The first window starts in state 0, and the last ends there. A warm-up starts anywhere.
  for (uint row = 0; row < 3 * 2 * CCSDS_STATES; ++row) {
    const StoredOdds odds = stored_odds(row >= 2 * CCSDS_STATES || row % CCSDS_STATES == 0 ? 1 : 0);
    FOR_EACH_BELOW(window, cut.windows)
    block->edges[row * EDGE_PITCH + CCSDS_MARGIN + window] = odds;
  }
  FOR_EACH_BELOW(spare, 1) block->exchanged[2 * places] = ZERO_LEVEL;
  wait_for_group();
  const uint batches = places / HANDED_AT_ONCE;
  FOR_EACH_BELOW(batch, batches) {
    GLOBAL const ushort* const from = block->sources + (places + batch);
    uint sources[HANDED_AT_ONCE];
    UNROLLED for (uint i = 0; i < HANDED_AT_ONCE; ++i) sources[i] = from[i * batches];
    UNROLLED for (uint i = 0; i < HANDED_AT_ONCE; ++i) {
      const uint place = DECODER_STREAMS * places + batch + i * batches;
      if (sources[i] != places) block->channel[place] = block->exchanged[sources[i]];
    }
  }
  wait_for_group();
}

// One of a pass's two parts, for the group's windows.
#define DEFINE_PASS(name, streams, max_log, soft)                            \
  PASS void name(const CcsdsBlock* block, uint decoder, bool warms_up) {     \
    const Variant is = {streams, max_log, soft};                             \
    FOR_EACH_BELOW(item, block->cut.windows / LANES) {                       \
      const WindowArrays arrays = arrays_from(block, decoder, item * LANES); \
      if (warms_up) {                                                        \
        warm_up_windows(is, &arrays);                                        \
      } else {                                                               \
        run_windows(is, &arrays);                                            \
      }                                                                      \
    }                                                                        \
  }

DEFINE_PASS(pass_of_output_1, 0x3, false, false)
DEFINE_PASS(pass_of_outputs_2_3, 0xD, false, false)
DEFINE_PASS(pass_of_outputs_1_3, 0xB, false, false)
DEFINE_PASS(pass_of_all_outputs, 0xF, false, false)
DEFINE_PASS(soft_pass, 0xF, false, true)
DEFINE_PASS(max_log_pass, 0xF, true, true)

COMMON void run_pass(const CcsdsBlock* block, uint decoder, bool warms_up, bool is_lean,
                     bool max_log) {
  const uint parities = block->cut.parities;
  if (max_log) {
    max_log_pass(block, decoder, warms_up);
  } else if (!is_lean) {
    soft_pass(block, decoder, warms_up);
  } else if (parities == 5 && decoder == 0) {
    pass_of_all_outputs(block, decoder, warms_up);
  } else if (parities == 5) {
    pass_of_outputs_1_3(block, decoder, warms_up);
  } else if (parities == 3 && decoder == 0) {
    pass_of_outputs_2_3(block, decoder, warms_up);
  } else {
    pass_of_output_1(block, decoder, warms_up);
  }
}

// Gives the decoder its inputs, from the other one's outputs.
COMMON void hand_over(const CcsdsBlock* block, uint decoder, int scale) {
  const uint places = places_of(block->cut);
  GLOBAL const ushort* const sources = block->sources + decoder * places;
  GLOBAL const StoredLevel* const channel = block->channel + decoder * DECODER_STREAMS * places;
  GLOBAL StoredLevel* const inputs = block->exchanged;
  // A batch's loads are all under way at once. A lone thread takes neighbours, to make vectors.
  const uint spacing = BUNDLE / LANES;
  FOR_EACH_BELOW(batch, places / HANDED_AT_ONCE) {
    const size_t first = (batch - batch % spacing) * HANDED_AT_ONCE + batch % spacing;
    StoredLevel extrinsics[HANDED_AT_ONCE];
    StoredLevel own[HANDED_AT_ONCE];
    UNROLLED for (uint i = 0; i < HANDED_AT_ONCE; ++i) {
      extrinsics[i] = (inputs + places)[sources[first + i * spacing]];
      own[i] = channel[first + i * spacing];
    }
    VECTORISED for (uint i = 0; i < HANDED_AT_ONCE; ++i) {
      const int level = own[i] - ZERO_LEVEL + (((extrinsics[i] - ZERO_LEVEL) * scale + 256) >> 9);
      inputs[first + i * spacing] = (StoredLevel)(ZERO_LEVEL + clipped(level, LARGEST_INPUT_LLR));
    }
  }
}

// The level of the odds, after the second decoder's pass and by its places.
COMMON int posterior_at(const CcsdsBlock* block, uint place) {
  GLOBAL const StoredLevel* const outputs = block->exchanged + places_of(block->cut);
  return 2 * block->exchanged[place] + outputs[place] - 3 * ZERO_LEVEL;
}

// The steps past the block's bits are all sure of their input, as the last state is known.
COMMON void count_doubts(const CcsdsBlock* block, LOCAL Doubts* doubts) {
  const int decided = (int)(2 * CCSDS_DECIDED_LLR * LEVELS_IN_AN_LLR);
  const int sure = (int)(2 * CCSDS_SURE_LLR * LEVELS_IN_AN_LLR);
  uint undecided = 0;
  uint unsure = 0;
  FOR_EACH_BELOW(place, places_of(block->cut)) {
    const int posterior = posterior_at(block, place);
    const int size = posterior < 0 ? -posterior : posterior;
    undecided += size < decided ? 1 : 0;
    unsure += size < sure ? 1 : 0;
  }
  if (undecided != 0) atomic_add(&doubts->undecided, undecided);
  if (unsure != 0) atomic_add(&doubts->unsure, unsure);
}

COMMON void write_decisions(const CcsdsBlock* block) {
  FOR_EACH_BELOW(byte, block->cut.k / 8) {
    const uint first = place_of_step(block->cut, 8 * byte);
    uint value = 0;
    UNROLLED for (uint i = 0; i < 8; ++i) {
      value = 2 * value + (posterior_at(block, block->sources[first + i * BUNDLE]) < 0 ? 1 : 0);
    }
    block->bits[byte] = (uchar)value;
  }
}

COMMON void write_posteriors(const CcsdsBlock* block) {
  const struct CcsdsWindows cut = block->cut;
  const uint places = places_of(cut);
  const float llr_of_a_level = 0.5f / LEVELS_IN_AN_LLR;
  GLOBAL const StoredLevel* const extrinsics = block->channel + 2 * DECODER_STREAMS * places;
  FOR_EACH_BELOW(step, block->posteriors ? cut.k + CCSDS_MEMORY : 0) {
    const uint place = place_of_step(cut, step);
    const uint first = (1 + cut.parities) * step;
    const float llr = block->llrs[first];
    // What was too large for the decoder is added back.
    const float excess = llr - greater(-LARGEST_INPUT_LLR, lesser(LARGEST_INPUT_LLR, llr));
    block->posteriors[first] =
        step < cut.k ? excess + llr_of_a_level * (float)posterior_at(block, block->sources[place])
                     : llr + llr_of_a_level * (float)(extrinsics[place] - ZERO_LEVEL);
    for (uint i = 1; i < 2 * DECODER_STREAMS; ++i) {
      if (i == DECODER_STREAMS) continue;
      const int which = parity_of_stream(cut.parities, i / DECODER_STREAMS, i % DECODER_STREAMS);
      if (which < 0) continue;
      block->posteriors[first + 1 + which] =
          block->llrs[first + 1 + which] +
          llr_of_a_level * (float)(extrinsics[i * places + place] - ZERO_LEVEL);
    }
  }
}

// The whole group calls this. `is_lean` is a constant, and says that the passes are those of MAP
// without soft output.
COMMON void decode_ccsds_block(const CcsdsBlock* block, const struct CcsdsRules rules, bool is_lean,
                               bool max_log, LOCAL Doubts* doubts) {
  load_channel(block, is_lean);
  // Each iteration has four parts: a warm-up and a run for each decoder.
  for (uint part = 0;; ++part) {
    const uint decoder = part / 2 % 2;
    const uint iteration = part / 4 + 1;
    IN_FIRST_THREAD {
      if (part % 4 == 1) doubts->undecided = doubts->unsure = 0;
      doubts->iterations = iteration;
    }
    run_pass(block, decoder, part % 2 == 0, is_lean, max_log);
    wait_for_group();
    if (part % 2 == 0) continue;
    const bool is_last = iteration == rules.iterations;
    if (decoder == 1 && (is_last || rules.early_stop != 0)) {
      count_doubts(block, doubts);
      wait_for_group();
      if (is_last || doubts->unsure == 0) break;
    }
    hand_over(block, 1 - decoder, rules.scale);
    wait_for_group();
  }
  write_decisions(block);
  write_posteriors(block);
}
// NOLINTEND(modernize-*,*-implicit-widening-*)
