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
  const float gain = 1.44269504f / KEY_STEPS;
  const Reals odds = power_of_2(fused(steps, all_reals(gain), all_reals(0.25f * gain)));
  return all_reals(1) - quotient(all_reals(2), odds + all_reals(1));
}

// A bundle of checks keeps its messages together, with KEY_BUNDLE of them for each edge.
COMMON GLOBAL short* messages_of_check(const struct KeyView* view, struct KeyRow row, uint lift) {
  return view->messages + (size_t)row.first_edge * view->z +
         ((lift - lift % KEY_BUNDLE) * row.degree + lift % KEY_BUNDLE);
}

// The factor limits a message to an LLR of 13, where the rounding of the product begins to show.
COMMON Reals bias_of_check(const struct KeyView* view, struct KeyRow row, uint lift) {
  return load_steps(view->biases + (row.number * view->z + lift)) *
         all_reals(0.999996f / KEY_CERTAIN);
}

// `product` is that of the check's bias and of all its edges' signs, so it is smaller than `sign`.
COMMON Reals message_for(Reals sign, Reals product) {
  return log2_of_ratio(magnitude(sign + product), magnitude(sign - product)) *
         all_reals(0.69314718f * KEY_STEPS);
}

COMMON void send_message(Reals incoming, Reals sign, Reals product, GLOBAL short* posterior,
                         GLOBAL short* message) {
  const Reals sum = within(incoming + message_for(sign, product), KEY_CERTAIN);
  store_steps(sum, posterior);
  // Only what fitted into the posterior may be taken out of it again.
  store_steps(sum - incoming, message);
}

// Returns the checks' doubt. For the first `noted` edges, the second pass finds the work of the
// first in `notes`. For the others, it repeats that work.
COMMON Reals update_checks(const struct KeyView* view, struct KeyRow row, uint lift, uint noted,
                           float* notes) {
  GLOBAL const uint* const edges = view->edges + row.first_edge;
  const uint degree = row.degree;
  GLOBAL short* const messages = messages_of_check(view, row, lift);
  Reals product = bias_of_check(view, row, lift);
  Reals sureness = all_reals(0);
  FOR_EACH_NOTED(j, noted, degree) {
    note_down(steps_between(posterior_of_edge(view, edges[j], lift), messages + j * KEY_BUNDLE),
              notes, 2 * j);
  }
  FEW_AT_ONCE for (uint j = noted; j < degree; ++j) {
    const Reals sign = mean_sign_of(
        steps_between(posterior_of_edge(view, edges[j], lift), messages + j * KEY_BUNDLE));
    product = product * sign;
    sureness = sureness + magnitude(sign);
  }
  FOR_EACH_NOTED(j, noted, degree) {
    const Reals sign = mean_sign_of(note_at(notes, 2 * j));
    product = product * sign;
    sureness = sureness + magnitude(sign);
    note_down(sign, notes, 2 * j + 1);
  }
  FOR_EACH_NOTED(j, noted, degree) {
    send_message(note_at(notes, 2 * j), note_at(notes, 2 * j + 1), product,
                 posterior_of_edge(view, edges[j], lift), messages + j * KEY_BUNDLE);
  }
  FEW_AT_ONCE for (uint j = noted; j < degree; ++j) {
    GLOBAL short* const posterior = posterior_of_edge(view, edges[j], lift);
    const Reals incoming = steps_between(posterior, messages + j * KEY_BUNDLE);
    send_message(incoming, mean_sign_of(incoming), product, posterior, messages + j * KEY_BUNDLE);
  }
  return all_reals((float)degree) - sureness;
}

#ifdef KEY_VECTORS
COMMON Reals update_row(const struct KeyView* view, struct KeyRow row, Reals doubt, float* notes) {
  const uint* const edges = view->edges + row.first_edge;
  for (uint j = 0; j < row.degree; ++j)
    open_seam(view->posteriors + start_of_column(view, edges[j]), view->z);
  FOR_EACH_VECTOR(lift, view->z) {
    doubt = doubt + update_checks(view, row, lift, row.degree, notes);
  }
  for (uint j = 0; j < row.degree; ++j)
    close_seam(view->posteriors + start_of_column(view, edges[j]), view->z, shift_of(edges[j]));
  return doubt;
}
#else
// The messages are far too many for the cache, and a row would otherwise begin by waiting for them.
COMMON void fetch_ahead(const struct KeyView* view, struct KeyRow row) {
  const size_t in_a_line = 64;
  FOR_EACH_BELOW(line, row.degree * view->z / in_a_line) {
    prefetch(messages_of_check(view, row, 0) + line * in_a_line, in_a_line);
  }
  FOR_EACH_BELOW(line, view->z / in_a_line) {
    prefetch(view->biases + row.number * view->z + line * in_a_line, in_a_line);
  }
}

// A constant number of notes stays in registers, and their edges' loads are in flight together.
COMMON float update_row(const struct KeyView* view, struct KeyRow row, float doubt, float* notes) {
  const uint degree = row.degree;
  FOR_EACH_VECTOR(lift, view->z) {
    doubt += degree > 24   ? update_checks(view, row, lift, MOST_NOTED, notes)
             : degree > 16 ? update_checks(view, row, lift, 24, notes)
             : degree > 8  ? update_checks(view, row, lift, 16, notes)
                           : update_checks(view, row, lift, 8, notes);
  }
  return doubt;
}
#endif

// The threads add up their doubts as integers, so that their order changes nothing.
#define PARTS_OF_A_DOUBT 16
COMMON uint parts_of(float doubt) { return (uint)(greater(doubt, 0) * PARTS_OF_A_DOUBT); }

// Counts some of the checks with a syndrome that fail. Once one has, the threads soon stop looking.
COMMON void look_for_odd_checks(const struct KeyView* view, uint first_row, LOCAL uint* odd) {
  for (uint row = first_row; row < view->all_rows; ++row) {
    FOR_EACH_BELOW(lift, view->z) {
      int signs = view->biases[row * view->z + lift];
      FEW_AT_ONCE for (uint edge = view->rows[row]; edge < view->rows[row + 1]; ++edge) {
        signs ^= *posterior_of_edge(view, view->edges[edge], lift);
      }
      if (signs < 0) {
        atomic_add(odd, 1U);
        return;
      }
    }
    if ((row - first_row) % 4 == 1 && atomic_add(odd, 0U) != 0) return;
  }
}

// Returns whether to go on.
COMMON bool iterate_once(const struct KeyView* view, GLOBAL const struct KeyFrame* frame,
                         struct KeyProgress* progress, LOCAL struct KeyRoom* room, float* notes) {
  IN_FIRST_THREAD { room->doubt = room->odd_checks = 0; }
  Reals own_doubt = all_reals(0);
  struct KeyRow next = row_at(view, frame->spread_rows);
  for (uint number = frame->spread_rows; number < view->all_rows; ++number) {
    const struct KeyRow row = next;
    next = row_at(view, number + 1 == view->all_rows ? 0 : number + 1);
    own_doubt = update_row(view, row, own_doubt, notes);
#ifndef KEY_VECTORS
    fetch_ahead(view, next);
#endif
    wait_for_group();
  }
  atomic_add(&room->doubt, parts_of(sum_of_lanes(own_doubt)));
  look_for_odd_checks(view, frame->leaf_rows, &room->odd_checks);
  wait_for_group();
  progress->is_solved = room->odd_checks == 0 ? 1 : 0;
  progress->doubt = (float)(frame->spread_doubt + room->doubt) / PARTS_OF_A_DOUBT /
                    ((float)view->rows[view->all_rows] * (float)view->z);
  wait_for_group();
  const bool has_progressed = progress->doubt < progress->milestone * (1 - frame->least_progress);
  progress->milestone = has_progressed ? progress->doubt : progress->milestone;
  progress->idle = has_progressed ? 0 : progress->idle + 1;
  return ++progress->iterations < frame->most_iterations && progress->is_solved == 0 &&
         progress->idle < frame->patience;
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

// Runs until the frame pauses, or for one iteration if other groups update some of its rows.
COMMON void decode_key(const struct KeyView* view, GLOBAL struct KeyFrame* frame,
                       LOCAL struct KeyRoom* room, float* notes) {
  struct KeyProgress progress = frame->progress;
  bool goes_on = true;
  wait_for_group();
  do {
    goes_on = iterate_once(view, frame, &progress, room, notes);
  } while (goes_on && frame->spread_rows == 0);
  if (!goes_on) decide_bits(view);
  IN_FIRST_THREAD {
    frame->progress = progress;
    frame->spread_doubt = 0;
    frame->is_active = goes_on ? 1 : 0;
  }
}
// NOLINTEND(*-implicit-widening-*)
