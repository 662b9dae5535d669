// One iteration of a quasi-cyclic matrix, by the steps of plan/qc/qc_program.hpp. A work-item runs
// the same lanes of every block row. Posteriors are [column][lane], in local memory if ON_CHIP.
#include "backends/opencl/qc/qc_records.cl"
#include "plan/qc/qc_step.h"

#if ON_CHIP
#define VALUES local
#define FENCE CLK_LOCAL_MEM_FENCE
#else
#define VALUES global
#define FENCE CLK_GLOBAL_MEM_FENCE
#endif

#define FOR_OWN_LANES(is) FOR_EACH_BELOW(lane, (is).z)

typedef struct QcStep RowStep;

typedef struct {
  struct QcFacts is;
  global const RowStep* steps;
  // Two edges in each: where the column starts and the shift, both in bytes.
  global const uint4* edges;
  VALUES float* values;
  // These are the work-group's own, and have rows of `pitch`. In a record, a row without a leaf has
  // an infinite one, and a syndrome bit turns the leaf's sign. A long check has only its first vec4
  // there, and the others in `vec4s`.
  global Record* records;
  global uint* vec4s;
  global float* leaf_posteriors;
  // All ones, unless `vec4s` are an earlier frame's.
  uint kept;
  // 1, which the compiler does not know. Giving it a sign then takes one instruction, not two.
  float one;
  // Or null.
  global const uchar* syndrome;
} QcFrame;

INLINE VALUES float* value_at(const QcFrame* frame, uint2 edge, uint lane) {
  const uint turned = lane * sizeof(float) + edge.y;
  return (VALUES float*)((VALUES uchar*)frame->values +
                         (edge.x + min(turned, turned - frame->is.column_bytes)));
}

INLINE void locate(const QcFrame* frame, uint vec4, uint lane, VALUES float** places) {
  const uint4 first = frame->edges[2 * vec4];
  const uint4 second = frame->edges[2 * vec4 + 1];
  places[0] = value_at(frame, first.lo, lane);
  places[1] = value_at(frame, first.hi, lane);
  places[2] = value_at(frame, second.lo, lane);
  places[3] = value_at(frame, second.hi, lane);
}

INLINE uint syndrome_sign(const QcFrame* frame, uint row, uint lane) {
  if (!frame->syndrome) return 0;
  return get_bit(frame->syndrome,
                 frame->is.staircase ? lane * frame->is.rows + row : row * frame->is.z + lane)
         << 31;
}

INLINE global float* leaf_posterior(const QcFrame* frame, uint row, uint lane) {
  return frame->leaf_posteriors + (row - frame->is.first_leaf_row) * frame->is.pitch + lane;
}

INLINE CheckTotals start_with_leaf(Record record) {
  CheckTotals totals = start_check(0);
  absorb(&totals, leaf_in(record));
  return totals;
}

INLINE Answers finish_row(const QcFrame* frame, const CheckTotals* totals, const RowStep step) {
  const uint degree =
      step.kind - STEP_PADDING(step) + (STEP_ROW(step) >= frame->is.first_leaf_row ? 1 : 0);
  return finish_check(totals, degree, frame->is.rules);
}

INLINE Answers update_short_check(const QcFrame* frame, const uint degree, const RowStep step,
                                  uint lane, Record* record) {
  VALUES float* places[MOST_IN_REGISTERS];
  locate(frame, step.first_vec4, lane, places);
  if (degree > 4) locate(frame, step.first_vec4 + 1, lane, places + 4);
  float values[MOST_IN_REGISTERS];
  FOR_EACH_EDGE (j, degree) values[j] = *places[j];
  take_out(*record, degree, values);
  CheckTotals totals = start_with_leaf(*record);
  FOR_EACH_EDGE (j, degree) absorb(&totals, values[j]);
  const Answers answers = finish_row(frame, &totals, step);
  put_in(&answers, degree, frame->one, values, record);
  FOR_EACH_EDGE (j, degree) *places[j] = values[j];
  return answers;
}

// Between the passes, a posterior gives way to its incoming message.
INLINE Answers update_long_check(const QcFrame* frame, const RowStep step, uint lane,
                                 Record* record) {
  VALUES float* places[4];
  CheckTotals totals = start_with_leaf(*record);
  for (uint vec4 = step.first_vec4; vec4 < step.end_vec4; ++vec4) {
    const uint next = frame->vec4s[min(vec4 + 1, step.end_vec4 - 1) * frame->is.pitch + lane];
    locate(frame, vec4, lane, places);
    float values[MOST_IN_REGISTERS] = {*places[0], *places[1], *places[2], *places[3]};
    take_out(*record, 4, values);
    FOR_EACH_EDGE (j, 4) absorb(&totals, *places[j] = values[j]);
    if (!MIN_SUM && vec4 % 8 == 7) keep_in_range(&totals);
    record->x = next & frame->kept;
  }
  const Answers answers = finish_row(frame, &totals, step);
  for (uint vec4 = step.end_vec4; vec4-- > step.first_vec4;) {
    locate(frame, vec4, lane, places);
    float values[MOST_IN_REGISTERS] = {*places[0], *places[1], *places[2], *places[3]};
    put_in(&answers, 4, frame->one, values, record);
    FOR_EACH_EDGE (j, 4) *places[j] = values[j];
    if (vec4 != step.first_vec4) frame->vec4s[vec4 * frame->is.pitch + lane] = record->x;
  }
  return answers;
}

INLINE void copy_or_merge(const QcFrame* frame, const RowStep step, uint lane) {
  for (uint vec4 = step.first_vec4; vec4 < step.end_vec4; ++vec4) {
    // The edge's, the copy's, and that of the value that it started as.
    VALUES float* places[4];
    locate(frame, vec4, lane, places);
    const bool is_absent = frame->edges[2 * vec4 + 1].w != 0 && lane == 0;
    if (step.kind == STEP_COPY) {
      *places[1] = *places[2] = is_absent ? INFINITY : *places[0];
    } else if (!is_absent) {
      *places[0] += *places[1] - *places[2];
    }
  }
}

// A work-item's next record, which is fetched while the check before it runs.
typedef struct {
  global Record* at;
  Record record;
} StepCursor;

#define LONG_ROW 0

// `kind` is the step's, or LONG_ROW.
INLINE void update_row(const QcFrame* frame, const uint kind, const RowStep step,
                       StepCursor* next) {
  const uint row = STEP_ROW(step);
  FOR_EACH_BELOW(lane, frame->is.pitch) {
    StepCursor own = *next;
    next->at += get_local_size(0);
    next->record = *next->at;
    const float leaf = leaf_in(own.record);
    // A check whose leaf was never sent tells the others nothing.
    if (lane >= frame->is.z || (leaf == 0 && !frame->is.keeps_leaves)) continue;
    const Answers answers = kind == LONG_ROW
                                ? update_long_check(frame, step, lane, &own.record)
                                : update_short_check(frame, kind, step, lane, &own.record);
    *own.at = own.record;
    if (!frame->is.keeps_leaves || row < frame->is.first_leaf_row) continue;
    const float posterior = leaf + with_sign(size_for(&answers, leaf), sign_for(&answers, leaf));
    *leaf_posterior(frame, row, lane) = with_sign(posterior, syndrome_sign(frame, row, lane));
  }
}

// Rows from `end_row` on are left out, but their waits are not: the next rows may rely on them.
INLINE void iterate(const QcFrame* frame, uint end_row) {
  StepCursor next = {frame->records + get_local_id(0), frame->records[get_local_id(0)]};
  global const RowStep* at = frame->steps;
  for (RowStep step = *at; step.kind != STEP_END; step = *++at) {
    if (step.facts & STEP_WAITS) barrier(FENCE);
    switch (STEP_ROW(step) < end_row ? step.kind : STEP_END) {
      case STEP_END: next.record = *(next.at += frame->is.pitch); break;
      case 3: update_row(frame, 3, step, &next); break;
      case 4: update_row(frame, 4, step, &next); break;
      case 5: update_row(frame, 5, step, &next); break;
      case 6: update_row(frame, 6, step, &next); break;
      case 7: update_row(frame, 7, step, &next); break;
      case 8: update_row(frame, 8, step, &next); break;
      case STEP_COPY:
      case STEP_MERGE:
        FOR_OWN_LANES (frame->is) copy_or_merge(frame, step, lane);
        break;
      default: update_row(frame, LONG_ROW, step, &next); break;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

// Of this work-item's checks: those that fail, or hold an undecided variable.
INLINE uint count_unsatisfied(const QcFrame* frame, uint first_row, uint end_row) {
  const struct QcFacts is = frame->is;
  uint count = 0;
  FOR_OWN_LANES (is) {
    for (uint row = first_row; row < end_row; ++row) {
      const RowStep test = frame->steps[is.first_test + row];
      // What the row has besides its listed edges.
      float other = row >= is.first_leaf_row ? *leaf_posterior(frame, row, lane) : 1;
      if (is.staircase && row == 0 && lane != 0)
        other = frame->values[(is.columns - 1) * is.z + lane - 1];
      uint sign = syndrome_sign(frame, row, lane) ^ as_uint(other);
      float least = fabs(other);
      for (uint vec4 = test.first_vec4; vec4 < test.end_vec4; ++vec4) {
        VALUES float* places[4];
        locate(frame, vec4, lane, places);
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
