// Spreads the decoding of a low-rate frame over a whole GPU. Such a frame has thousands of rows
// with leaves, and a window has too few frames to give each multiprocessor one.
//
// An iteration is KEY_TO_TOTALS, KEY_LEAF_ROWS and KEY_FROM_TOTALS, and then KEY_DECODE for the few
// other rows. A group takes a block column of a frame, or a run of its rows.
//
// The runs add their changes to 32-bit totals atomically, and do not wait for one another. A total
// is always its channel's LLR plus its messages, so each order of the runs is a valid schedule.
// Between iterations, a total holds only the part that does not fit into the 16-bit posterior.

// NOLINTBEGIN(*-implicit-widening-*): a GPU is faster with 32-bit indices.
COMMON void to_totals(uint z, GLOBAL const short* posteriors, GLOBAL int* totals) {
  FOR_EACH_BELOW(i, z) totals[i] += posteriors[i];
}

COMMON void from_totals(uint z, GLOBAL short* posteriors, GLOBAL int* totals) {
  FOR_EACH_BELOW(i, z) {
    const int fitting = min(max(totals[i], -KEY_CERTAIN), KEY_CERTAIN);
    posteriors[i] = (short)fitting;
    totals[i] -= fitting;
  }
}

// Returns the check's doubt. Its degree is at most `most`, which is a constant.
COMMON float update_leaf_check(const struct KeyView* view, struct KeyRow row, uint lift, uint most,
                               GLOBAL int* totals) {
  GLOBAL const uint* const edges = view->edges + row.first_edge;
  GLOBAL short* const messages = messages_of_check(view, row, lift);
  uint places[MOST_LEAF_ROW_DEGREE] = {0};
  int incoming[MOST_LEAF_ROW_DEGREE] = {0};
  int before[MOST_LEAF_ROW_DEGREE] = {0};
  float signs[MOST_LEAF_ROW_DEGREE] = {0};
  float product = bias_of_check(view, row, lift);
  UNROLLED for (uint j = 0; j < most; ++j) {
    if (j >= row.degree) continue;
    places[j] = place_of_edge(view, edges[j], lift);
    before[j] = messages[j * KEY_BUNDLE];
    incoming[j] = ((volatile GLOBAL int*)totals)[places[j]];
  }
  float doubt = 0;
  UNROLLED for (uint j = 0; j < most; ++j) {
    if (j >= row.degree) continue;
    signs[j] = mean_sign_of((float)(incoming[j] - before[j]));
    product *= signs[j];
    doubt += 1 - fabs(signs[j]);
  }
  UNROLLED for (uint j = 0; j < most; ++j) {
    if (j >= row.degree) continue;
    const short message = steps_of(message_for(signs[j], product));
    messages[j * KEY_BUNDLE] = message;
    atomic_add((GLOBAL uint*)totals + places[j], (uint)(message - before[j]));
  }
  return doubt;
}

COMMON void update_leaf_rows(const struct KeyView* view, GLOBAL struct KeyFrame* frame, uint run,
                             GLOBAL int* totals) {
  const uint end = min((run + 1) * LEAF_ROWS_IN_A_RUN, frame->spread_rows);
  float doubt = 0;
  for (uint number = run * LEAF_ROWS_IN_A_RUN; number < end; ++number) {
    const struct KeyRow row = row_at(view, number);
    FOR_EACH_BELOW(lift, view->z) {
      doubt += row.degree <= 3 ? update_leaf_check(view, row, lift, 3, totals)
                               : update_leaf_check(view, row, lift, MOST_LEAF_ROW_DEGREE, totals);
    }
  }
  atomic_add(&frame->spread_doubt, parts_of(doubt));
}

// Any step on a GPU. The groups take the frames in turn, so that a frame's runs start in order.
COMMON void run_gpu_key_step(uint step, GLOBAL uchar* arena, uint group, uint frames,
                             LOCAL struct KeyRoom* room) {
  GLOBAL struct KeyFrame* const frame = (GLOBAL struct KeyFrame*)arena + group % frames;
  if (frame->is_active == 0) return;
  const struct KeyView view = view_of_key(arena, frame);
  GLOBAL int* const totals = (GLOBAL int*)(arena + frame->totals);
  const uint piece = group / frames;
  const uint column = piece * (view.z + KEY_SEAM);
  if (step == KEY_TO_TOTALS) {
    to_totals(view.z, view.posteriors + column, totals + column);
  } else if (step == KEY_LEAF_ROWS) {
    update_leaf_rows(&view, frame, piece, totals);
  } else if (step == KEY_FROM_TOTALS) {
    from_totals(view.z, view.posteriors + column, totals + column);
  } else {
    float notes[2 * MOST_NOTED];
    run_key_step(step, arena, frame, room, notes);
  }
}
// NOLINTEND(*-implicit-widening-*)
