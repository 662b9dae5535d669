// Layered sum-product that can pause, learn some bits, and go on.
//
// A back end defines `Reals`, which holds the floats of KEY_LANES neighbouring checks, and the
// functions on it that backends/keys/one_lane.cl has.

// NOLINTBEGIN(*-implicit-widening-*): a GPU is faster with 32-bit indices.
#define FOR_EACH_VECTOR(lift, z)                              \
  for (uint lift = get_local_id(0) * KEY_LANES; (lift) < (z); \
       (lift) += get_local_size(0) * KEY_LANES)

// The quarter of a step keeps the result from being 0, as the second pass divides by it.
COMMON Reals mean_sign_of(Reals steps) {
  const Reals odds = power_of_2((within(steps, 20 * KEY_STEPS) + all_reals(0.25f)) *
                                all_reals(1.44269504f / KEY_STEPS));
  return quotient(odds - all_reals(1), odds + all_reals(1));
}

// Returns the checks' doubt. With `notes`, the second pass need not repeat the work of the first.
COMMON Reals update_checks(const struct KeyView* view, uint row, uint lift, float* notes) {
  (void)notes;
  const uint first = view->rows[row];
  const uint degree = view->rows[row + 1] - first;
  GLOBAL short* const messages = view->messages + (size_t)first * view->z +
                                 (lift - lift % KEY_BUNDLE) * degree + lift % KEY_BUNDLE;
  // This factor limits a message to an LLR of 13, where the rounding of the product begins to show.
  Reals product =
      load_steps(view->biases + row * view->z + lift) * all_reals(0.999996f / KEY_CERTAIN);
  Reals sureness = all_reals(0);
  FOR_EACH_EDGE
    for (uint j = 0; j < degree; ++j) {
      const Reals incoming =
          load_steps(column_of_edge(view, first + j) + lift_of_edge(view, first + j, lift)) -
          load_steps(messages + j * KEY_BUNDLE);
      const Reals sign = mean_sign_of(incoming);
      product = product * sign;
      sureness = sureness + magnitude(sign);
#ifdef KEY_VECTORS
      note_down(incoming, sign, notes + j * 2 * KEY_LANES);
#endif
    }
  FOR_EACH_EDGE
    for (uint j = 0; j < degree; ++j) {
      GLOBAL short* const posterior =
          column_of_edge(view, first + j) + lift_of_edge(view, first + j, lift);
#ifdef KEY_VECTORS
      const Reals incoming = noted(notes + j * 2 * KEY_LANES);
      const Reals sign = noted(notes + (j * 2 + 1) * KEY_LANES);
#else
      const Reals incoming = load_steps(posterior) - load_steps(messages + j * KEY_BUNDLE);
      const Reals sign = mean_sign_of(incoming);
#endif
      const Reals tiny = all_reals(1e-10f);
      const Reals message =
          log2_of_ratio(magnitude(sign + product) + tiny, magnitude(sign - product) + tiny) *
          all_reals(0.69314718f * KEY_STEPS);
      const Reals sum = nearest_whole(within(incoming + message, KEY_CERTAIN));
      store_steps(sum, posterior);
      // Only what fitted into the posterior may be taken out of it again.
      store_steps(sum - incoming, messages + j * KEY_BUNDLE);
    }
  return all_reals((float)degree) - sureness;
}

// Returns this thread's share of the doubt, summed over the edges.
COMMON float iterate_once(const struct KeyView* view, uint rows, float* notes) {
  Reals doubt = all_reals(0);
  for (uint row = 0; row < rows; ++row) {
#ifdef KEY_VECTORS
    for (uint edge = view->rows[row]; edge < view->rows[row + 1]; ++edge)
      open_seam(column_of_edge(view, edge), view->z);
#endif
    FOR_EACH_VECTOR(lift, view->z) doubt = doubt + update_checks(view, row, lift, notes);
#ifdef KEY_VECTORS
    for (uint edge = view->rows[row]; edge < view->rows[row + 1]; ++edge)
      close_seam(column_of_edge(view, edge), view->z, view->edges[2 * edge + 1]);
#endif
    wait_for_group();
  }
  return sum_of_lanes(doubt);
}

// Whether one of this thread's checks with a syndrome fails.
COMMON bool has_an_odd_check(const struct KeyView* view, uint first_row, uint rows) {
  for (uint row = first_row; row < rows; ++row) {
    FOR_EACH_BELOW(lift, view->z) {
      int signs = view->biases[row * view->z + lift];
      for (uint edge = view->rows[row]; edge < view->rows[row + 1]; ++edge)
        signs ^= column_of_edge(view, edge)[lift_of_edge(view, edge, lift)];
      if (signs < 0) return true;
    }
  }
  return false;
}

COMMON void learn_marked_bits(const struct KeyView* view) {
  FOR_EACH_BELOW(byte, view->variables / 8) {
    if (view->marks[byte] == 0) continue;
    GLOBAL short* const posteriors = posteriors_of_byte(view, byte);
    for (uint i = 0; i < 8; ++i) {
      if (get_bit(view->marks + byte, i))
        posteriors[i] = get_bit(view->bits + byte, i) ? -KEY_CERTAIN : KEY_CERTAIN;
    }
  }
}

COMMON void decide_bits(const struct KeyView* view) {
  FOR_EACH_BELOW(byte, view->variables / 8) {
    GLOBAL const short* const posteriors = posteriors_of_byte(view, byte);
    uint packed = 0;
    UNROLLED for (uint i = 0; i < 8; ++i) packed |= posteriors[i] < 0 ? 0x80U >> i : 0;
    view->bits[byte] = (uchar)packed;
  }
}

COMMON void decode_key(const struct KeyView* view, GLOBAL struct KeyFrame* frame,
                       LOCAL struct KeyRoom* room, float* notes) {
  // The threads add up their doubts as integers, so that their order changes nothing.
  const float parts = 16;
  const uint rows = frame->all_rows;
  IN_FIRST_THREAD { room->doubts[0] = room->odd[0] = 0; }
  learn_marked_bits(view);
  wait_for_group();
  float doubt = 0;
  float milestone = 1e30f;
  uint iterations = 0;
  bool is_solved = false;
  for (uint idle = 0; !is_solved && idle < frame->patience && iterations < frame->most_iterations;
       ++iterations) {
    const uint turn = iterations % 3;
    IN_FIRST_THREAD { room->doubts[(turn + 1) % 3] = room->odd[(turn + 1) % 3] = 0; }
    atomic_add(&room->doubts[turn], (uint)(greater(iterate_once(view, rows, notes), 0) * parts));
    if (has_an_odd_check(view, frame->leaf_rows, rows)) atomic_or(&room->odd[turn], 1U);
    wait_for_group();
    doubt = (float)room->doubts[turn] / parts;
    is_solved = room->odd[turn] == 0;
    const bool has_progressed = doubt < milestone * (1 - frame->progress);
    milestone = has_progressed ? doubt : milestone;
    idle = has_progressed ? 0 : idle + 1;
  }
  decide_bits(view);
  IN_FIRST_THREAD {
    frame->is_solved = is_solved ? 1 : 0;
    frame->iterations = iterations;
    frame->doubt = doubt / ((float)view->rows[rows] * (float)view->z);
  }
}
// NOLINTEND(*-implicit-widening-*)
