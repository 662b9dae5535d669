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

typedef struct {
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
  // These three are the work-group's own. Messages are [quad][lane], with a byte for each edge.
  global uint* messages;
  global float* leaves;
  global float* leaf_posteriors;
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

INLINE uint leaf_of(const Frame* frame, uint row, uint lane) {
  return (row - frame->is.first_leaf_row) * frame->is.z + lane;
}

// It is infinite if the row has none.
INLINE float leaf_prior(const Frame* frame, uint row, uint lane) {
  return row >= frame->is.first_leaf_row ? frame->leaves[leaf_of(frame, row, lane)] : INFINITY;
}

INLINE void answer_leaf(const Frame* frame, const Answers* answers, uint row, uint lane,
                        float prior) {
  if (!frame->is.keeps_leaves || row < frame->is.first_leaf_row) return;
  frame->leaf_posteriors[leaf_of(frame, row, lane)] =
      prior + with_sign(size_for(answers, prior), sign_for(answers, prior));
}

// Returns the message's byte.
INLINE uint send(const Answers* answers, float incoming, VALUES float* posterior) {
  float size = size_for(answers, incoming);
  const uint sign = sign_for(answers, incoming);
  const uint byte = as_byte(&size, sign);
  *posterior = incoming + with_sign(size, sign);
  return byte;
}

INLINE void update_short_check(const Frame* frame, const uint degree, uint first_quad, uint row,
                               uint lane) {
  global uint* const messages = frame->messages + first_quad * frame->is.z + lane;
  const float leaf = leaf_prior(frame, row, lane);
  uint quads[2] = {messages[0], degree > 4 ? messages[frame->is.z] : 0};
  VALUES float* places[8];
  locate(frame, first_quad, lane, places);
  if (degree > 4) locate(frame, first_quad + 1, lane, places + 4);
  Totals totals = start_check(syndrome_sign(frame, row, lane));
  float incoming[8];
#pragma unroll
  for (uint j = 0; j < degree; ++j) {
    incoming[j] = *places[j] - from_byte(quads[j / 4] << (24 - j % 4 * 8));
    absorb(&totals, incoming[j]);
  }
  absorb(&totals, leaf);
  const Answers answers = finish_check(&totals, frame->is.rules);
  quads[0] = quads[1] = 0;
#pragma unroll
  for (uint j = 0; j < degree; ++j)
    quads[j / 4] |= send(&answers, incoming[j], places[j]) << j % 4 * 8;
  messages[0] = quads[0];
  if (degree > 4) messages[frame->is.z] = quads[1];
  answer_leaf(frame, &answers, row, lane, leaf);
}

// Between the passes, a posterior gives way to its incoming message.
INLINE void update_long_check(const Frame* frame, const Step step, uint row, uint lane) {
  const float leaf = leaf_prior(frame, row, lane);
  global uint* const messages = frame->messages + lane;
  Totals totals = start_check(syndrome_sign(frame, row, lane));
  VALUES float* places[4];
  uint next = messages[step.first_quad * frame->is.z];
  for (uint quad = step.first_quad; quad < step.end_quad; ++quad) {
    const uint bytes = next;
    next = messages[min(quad + 1, step.end_quad - 1) * frame->is.z];
    locate(frame, quad, lane, places);
    float incoming[4];
#pragma unroll
    for (uint j = 0; j < 4; ++j) incoming[j] = *places[j] - from_byte(bytes << (24 - j * 8));
#pragma unroll
    for (uint j = 0; j < 4; ++j) absorb(&totals, *places[j] = incoming[j]);
    if (!MIN_SUM && quad % 8 == 7) keep_in_range(&totals);
  }
  absorb(&totals, leaf);
  const Answers answers = finish_check(&totals, frame->is.rules);
  for (uint quad = step.first_quad; quad < step.end_quad; ++quad) {
    locate(frame, quad, lane, places);
    const float incoming[4] = {*places[0], *places[1], *places[2], *places[3]};
    uint bytes = 0;
#pragma unroll
    for (uint j = 0; j < 4; ++j) bytes |= send(&answers, incoming[j], places[j]) << j * 8;
    messages[quad * frame->is.z] = bytes;
  }
  answer_leaf(frame, &answers, row, lane, leaf);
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

INLINE void update_check(const Frame* frame, const Step step, uint row, uint lane) {
  switch (step.kind) {
    case 3: update_short_check(frame, 3, step.first_quad, row, lane); break;
    case 4: update_short_check(frame, 4, step.first_quad, row, lane); break;
    case 5: update_short_check(frame, 5, step.first_quad, row, lane); break;
    case 6: update_short_check(frame, 6, step.first_quad, row, lane); break;
    case 7: update_short_check(frame, 7, step.first_quad, row, lane); break;
    case 8: update_short_check(frame, 8, step.first_quad, row, lane); break;
    default: update_long_check(frame, step, row, lane); break;
  }
}

// `sent_rows` has a bit for each of the first 64 rows with leaves. One that was never sent tells
// the others nothing.
INLINE void iterate(const Frame* frame, ulong sent_rows, uint end_row) {
  uint row = 0;
  for (global const Step* at = frame->steps;
       at->kind != STEP_END && (row < end_row || at->kind == STEP_MERGE); ++at) {
    const Step step = *at;
    if (step.waits) barrier(FENCE);
    if (step.kind < STEP_LONG_UPDATE) {
      FOR_OWN_LANES(frame->is) copy_or_merge(frame, step, lane);
      continue;
    }
    const uint leaf = row - frame->is.first_leaf_row;
    if (leaf >= 64 || (sent_rows >> leaf & 1)) {
      FOR_OWN_LANES(frame->is) update_check(frame, step, row, lane);
    }
    ++row;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Of this work-item's checks: those that fail, or hold an undecided variable.
INLINE uint count_unsatisfied(const Frame* frame, uint first_row, uint end_row) {
  const struct CyclicFacts is = frame->is;
  uint count = 0;
  FOR_OWN_LANES(is) {
    for (uint row = first_row; row < end_row; ++row) {
      const Step test = frame->steps[is.first_test + row];
      // What the row has besides its listed edges.
      float other =
          row >= is.first_leaf_row ? frame->leaf_posteriors[leaf_of(frame, row, lane)] : 1;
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
