// One iteration of a quasi-cyclic matrix, by the steps of plan/team_program.hpp. A work-item runs
// the same lanes of every block row. Posteriors are [column][lane], in local memory if
// IN_LOCAL_MEMORY.

#if IN_LOCAL_MEMORY
#define VALUES local
#define FENCE CLK_LOCAL_MEM_FENCE
#else
#define VALUES global
#define FENCE CLK_GLOBAL_MEM_FENCE
#endif

#define FOR_OWN_LANES(is) \
  for (uint lane = get_local_id(0); lane < (is).z; lane += get_local_size(0))

typedef struct __attribute__((aligned(16))) {
  uint kind;
  uint first_quad;
  uint end_quad;
  uint waits;
} Step;

typedef struct {
  struct CyclicFacts is;
  global const Step* steps;
  // Two edges in each: where the column starts and the shift, both in bytes.
  global const uint4* edges;
  VALUES float* values;
  // These are the work-group's own, and have rows of `pitch`. A long check has only its first quad
  // in `sent`, and the others in `quads`.
  global Sent* sent;
  global uint* quads;
  global float* leaves;
  global float* leaf_posteriors;
  // All ones, unless the stored messages are an earlier frame's.
  uint kept;
  // Or null.
  global const uchar* syndrome;
} Frame;

INLINE VALUES float* value_at(const Frame* frame, uint2 edge, uint lane) {
  const uint turned = lane * sizeof(float) + edge.y;
  return (VALUES float*)((VALUES uchar*)frame->values +
                         (edge.x + min(turned, turned - frame->is.z * (uint)sizeof(float))));
}

INLINE void locate(const Frame* frame, uint quad, uint lane, VALUES float** places) {
  const uint4 first = frame->edges[2 * quad];
  const uint4 second = frame->edges[2 * quad + 1];
  places[0] = value_at(frame, first.lo, lane);
  places[1] = value_at(frame, first.hi, lane);
  places[2] = value_at(frame, second.lo, lane);
  places[3] = value_at(frame, second.hi, lane);
}

INLINE uint syndrome_sign(const Frame* frame, uint row, uint lane) {
  if (!frame->syndrome) return 0;
  return get_bit(frame->syndrome,
                 frame->is.staircase ? lane * frame->is.rows + row : row * frame->is.z + lane)
         << 31;
}

// What a check needs first from global memory. It is fetched while the check before it runs.
typedef struct {
  Sent sent;
  // Infinite if the row has none.
  float leaf;
} Opening;

// Here a check's number is row * pitch + lane.
INLINE int leaf_of(const Frame* frame, uint check) {
  return check - frame->is.first_leaf_row * frame->is.pitch;
}

INLINE Opening fetch_opening(const Frame* frame, uint check) {
  const int leaf = leaf_of(frame, check);
  const Opening opening = {frame->sent[check], leaf >= 0 ? frame->leaves[leaf] : INFINITY};
  return opening;
}

// Both replace `sent`.
INLINE Answers update_short_check(const Frame* frame, const uint degree, uint first_quad, uint lane,
                                  Sent* sent, Totals totals) {
  VALUES float* places[MOST_IN_REGISTERS];
  locate(frame, first_quad, lane, places);
  if (degree > 4) locate(frame, first_quad + 1, lane, places + 4);
  float values[MOST_IN_REGISTERS];
  FOR_EACH_EDGE (j, degree) values[j] = *places[j];
  take_out(*sent, degree, values);
  FOR_EACH_EDGE (j, degree) absorb(&totals, values[j]);
  const Answers answers = finish_check(&totals, frame->is.rules);
  *sent = put_in(&answers, degree, values);
  FOR_EACH_EDGE (j, degree) *places[j] = values[j];
  return answers;
}

// Between the passes, a posterior gives way to its incoming message.
INLINE Answers update_long_check(const Frame* frame, const Step step, uint lane, Sent* sent,
                                 Totals totals) {
  VALUES float* places[4];
  for (uint quad = step.first_quad; quad < step.end_quad; ++quad) {
    const uint next = frame->quads[min(quad + 1, step.end_quad - 1) * frame->is.pitch + lane];
    locate(frame, quad, lane, places);
    float values[MOST_IN_REGISTERS] = {*places[0], *places[1], *places[2], *places[3]};
    take_out(*sent, 4, values);
    FOR_EACH_EDGE (j, 4) absorb(&totals, *places[j] = values[j]);
    if (!MIN_SUM && quad % 8 == 7) keep_in_range(&totals);
    *sent = next & frame->kept;
  }
  const Answers answers = finish_check(&totals, frame->is.rules);
  for (uint quad = step.end_quad; quad-- > step.first_quad;) {
    locate(frame, quad, lane, places);
    float values[MOST_IN_REGISTERS] = {*places[0], *places[1], *places[2], *places[3]};
    *sent = put_in(&answers, 4, values);
    FOR_EACH_EDGE (j, 4) *places[j] = values[j];
    if (quad != step.first_quad) frame->quads[quad * frame->is.pitch + lane] = first_word(*sent);
  }
  return answers;
}

INLINE void copy_or_merge(const Frame* frame, const Step step, uint lane) {
  for (uint quad = step.first_quad; quad < step.end_quad; ++quad) {
    // The edge's, the copy's, and that of the value that it started as.
    VALUES float* places[4];
    locate(frame, quad, lane, places);
    const bool is_absent = frame->edges[2 * quad + 1].w != 0 && lane == 0;
    if (step.kind == STEP_COPY) {
      *places[1] = *places[2] = is_absent ? INFINITY : *places[0];
    } else if (!is_absent) {
      *places[0] += *places[1] - *places[2];
    }
  }
}

INLINE Answers update_edges(const Frame* frame, const Step step, uint lane, Sent* sent,
                            Totals totals) {
  switch (step.kind) {
    case 3: return update_short_check(frame, 3, step.first_quad, lane, sent, totals);
    case 4: return update_short_check(frame, 4, step.first_quad, lane, sent, totals);
    case 5: return update_short_check(frame, 5, step.first_quad, lane, sent, totals);
    case 6: return update_short_check(frame, 6, step.first_quad, lane, sent, totals);
    case 7: return update_short_check(frame, 7, step.first_quad, lane, sent, totals);
    case 8: return update_short_check(frame, 8, step.first_quad, lane, sent, totals);
    default: return update_long_check(frame, step, lane, sent, totals);
  }
}

INLINE void update_check(const Frame* frame, const Step step, uint row, uint lane, uint check,
                         Opening opening) {
  Totals totals = start_check(syndrome_sign(frame, row, lane));
  absorb(&totals, opening.leaf);
  opening.sent &= frame->kept;
  const Answers answers = update_edges(frame, step, lane, &opening.sent, totals);
  frame->sent[check] = opening.sent;
  if (frame->is.keeps_leaves && leaf_of(frame, check) >= 0)
    frame->leaf_posteriors[leaf_of(frame, check)] =
        opening.leaf +
        with_sign(size_for(&answers, opening.leaf), sign_for(&answers, opening.leaf));
}

INLINE void iterate(const Frame* frame, uint end_row) {
  uint row = 0;
  uint check = get_local_id(0);
  Opening next = fetch_opening(frame, check);
  global const Step* at = frame->steps;
  for (Step step = *at; step.kind != STEP_END && (row < end_row || step.kind == STEP_MERGE);
       step = *++at) {
    if (step.waits) barrier(FENCE);
    if (step.kind < STEP_LONG_UPDATE) {
      FOR_OWN_LANES (frame->is) copy_or_merge(frame, step, lane);
      continue;
    }
    for (uint lane = get_local_id(0); lane < frame->is.pitch; lane += get_local_size(0)) {
      const Opening opening = next;
      next = fetch_opening(frame, check + get_local_size(0));
      // A check whose leaf was never sent tells the others nothing.
      if (lane < frame->is.z && (opening.leaf != 0 || frame->is.keeps_leaves))
        update_check(frame, step, row, lane, check, opening);
      check += get_local_size(0);
    }
    ++row;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Of this work-item's checks: those that fail, or hold an undecided variable.
INLINE uint count_unsatisfied(const Frame* frame, uint first_row, uint end_row) {
  const struct CyclicFacts is = frame->is;
  uint count = 0;
  FOR_OWN_LANES (is) {
    for (uint row = first_row; row < end_row; ++row) {
      const Step test = frame->steps[is.first_test + row];
      // What the row has besides its listed edges.
      const int leaf = leaf_of(frame, row * is.pitch + lane);
      float other = leaf >= 0 ? frame->leaf_posteriors[leaf] : 1;
      if (is.staircase && row == 0 && lane != 0)
        other = frame->values[(is.columns - 1) * is.z + lane - 1];
      uint sign = syndrome_sign(frame, row, lane) ^ as_uint(other);
      float least = fabs(other);
      for (uint quad = test.first_quad; quad < test.end_quad; ++quad) {
        VALUES float* places[4];
        locate(frame, quad, lane, places);
#pragma unroll
        for (uint j = 0; j < 4; ++j) {
          sign ^= as_uint(*places[j]);
          least = fmin(least, fabs(*places[j]));
        }
      }
      count += least == 0 || (sign & SIGN_BIT);
    }
  }
  return count;
}
