// The steps of key reconciliation, for the CPU, CUDA and OpenCL. A group of threads takes a frame.
#include "backends/keys/key_view.cl"
// The files below need the one above.
#include "backends/keys/decoding.cl"
#include "backends/keys/rotations.cl"
#include "backends/keys/syndromes.cl"

COMMON void start_from_one_llr(const struct KeyView* view, GLOBAL const struct KeyFrame* frame) {
  const short steps = (short)nearest_within(frame->llr * KEY_STEPS, KEY_CERTAIN);
  FOR_EACH_BELOW(i, frame->columns * (view->z + KEY_SEAM)) view->posteriors[i] = steps;
}

COMMON void start_checks(const struct KeyView* view, uint first_row) {
  FOR_EACH_BELOW(i, (view->all_rows - first_row) * view->z) {
    const uint check = first_row * view->z + i;
    view->biases[check] = get_bit(view->checks, check) ? -KEY_CERTAIN : KEY_CERTAIN;
  }
  const uint edges = view->rows[view->all_rows] * view->z;
  FOR_EACH_BELOW(i, edges) view->messages[i] = 0;
}

COMMON uint bin_of_posterior(int posterior) {
  return (uint)min(max(posterior, -posterior) / STEPS_IN_A_BIN, KEY_BINS - 1);
}

// Marks the variables of the smallest posteriors. A hash of the position chooses among equals.
COMMON void mark_weakest(const struct KeyView* view, uint wanted, LOCAL struct KeyRoom* room) {
  FOR_EACH_BELOW(bin, KEY_BINS) room->histogram[bin] = 0;
  wait_for_group();
  FOR_EACH_BELOW(byte, view->variables / 8) {
    GLOBAL const short* const posteriors = posteriors_of_byte(view, byte);
    UNROLLED for (uint i = 0; i < 8; ++i) {
      atomic_add(&room->histogram[bin_of_posterior(posteriors[i])], 1U);
    }
  }
  wait_for_group();
  IN_FIRST_THREAD {
    uint bin = 0;
    uint rest = wanted;
    while (bin + 1 < KEY_BINS && room->histogram[bin] < rest) rest -= room->histogram[bin++];
    room->last_bin = bin;
    room->share_of_last = (float)rest / (float)max(room->histogram[bin], 1U);
  }
  wait_for_group();
  const uint last_bin = room->last_bin;
  const float share = room->share_of_last;
  FOR_EACH_BELOW(byte, view->variables / 8) {
    GLOBAL const short* const posteriors = posteriors_of_byte(view, byte);
    uint marks = 0;
    UNROLLED for (uint i = 0; i < 8; ++i) {
      const uint bin = bin_of_posterior(posteriors[i]);
      const bool is_drawn = (float)((8 * byte + i) * 0x9E3779B9U >> 8) < share * 0x1p24f;
      marks = 2 * marks + (bin < last_bin + (is_drawn ? 1 : 0) ? 1 : 0);
    }
    view->marks[byte] = (uchar)marks;
  }
}

COMMON void run_key_step(uint step, GLOBAL uchar* arena, GLOBAL struct KeyFrame* frame,
                         LOCAL struct KeyRoom* room, float* notes) {
  const struct KeyView view = view_of_key(arena, frame);
  if (step == KEY_SYNDROMES) {
    find_syndrome(&view);
  } else if (step == KEY_ROTATE) {
    rotate_samples(arena, frame, &view);
  } else if (step == KEY_START_BITS) {
    start_from_one_llr(&view, frame);
    start_checks(&view, 0);
  } else if (step == KEY_START_SAMPLES) {
    correlate_samples(arena, frame, &view);
    wait_for_group();
    start_checks(&view, frame->leaf_rows);
  } else if (step == KEY_LEARN) {
    learn_marked_bits(&view);
  } else if (step == KEY_DECODE) {
    decode_key(&view, frame, room, notes);
  } else {
    mark_weakest(&view, frame->wanted, room);
  }
}
