// Between two iterations: frames that are done leave their slots, and waiting frames enter them.
// `lists` has the slots that are left and, a row further, those that are entered.

// Returns whether its frame is done.
INLINE bool retire(const struct StreamedFacts is, const Batch* batch,
                   global struct StreamedSlot* slot, uint flags, bool is_settled) {
  ++slot->iterations;
  if (!(flags & LAST) && !(is.rules.early_stop && is_settled)) return false;
  slot->leaving_frame = slot->frame;
  slot->leaving_gain = slot->gain;
  slot->leaving_output_gain = slot->output_gain;
  const Outcome outcome = {slot->unsatisfied == 0 && !slot->has_guessed, slot->iterations,
                           slot->unsatisfied, slot->nans};
  if (batch->outcomes) *OUTCOME_OF(batch, slot->frame) = outcome;
  return true;
}

// One work-group.
kernel void schedule(const struct StreamedFacts is, BATCH_PARAMETERS, ulong available,
                     global struct StreamedSlot* slots, global uchar* all_flags,
                     global uchar* unsettled, global uint* lists,
                     global struct StreamedCounters* counters) {
  const Batch batch = BATCH;
  local uint leaving;
  local uint vacant;
  local uint oldest;
  const struct StreamedCounters before = *counters;
  if (get_local_id(0) == 0) {
    leaving = vacant = 0;
    oldest = UINT_MAX;
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  for (uint index = get_local_id(0); index < is.open_slots; index += get_local_size(0)) {
    global struct StreamedSlot* const slot = slots + index;
    uint marks = 0;
    for (uint copy = 0; copy < UNSETTLED_COPIES; ++copy)
      marks |= unsettled[copy * is.slots + index];
    for (uint copy = 0; copy < UNSETTLED_COPIES; ++copy) unsettled[copy * is.slots + index] = 0;
    uint flags = all_flags[index] & ~FRESH;
    if ((flags & ACTIVE) && retire(is, &batch, slot, flags, marks == 0)) {
      lists[atomic_inc(&leaving)] = index;
      flags = 0;
    }
    const uint turn = flags & ACTIVE ? 0 : atomic_inc(&vacant);
    if (!(flags & ACTIVE) && before.next_frame + turn < available) {
      lists[is.slots + turn] = index;
      slot->frame = before.next_frame + turn;
      slot->was_stuck = slot->has_guessed = 0;
      slot->iterations = slot->unsatisfied = slot->nans = 0;
      flags = ACTIVE | FRESH;
    }
    if (flags & ACTIVE) {
      slot->first_odd_check = UINT_MAX;
      slot->odd_checks = 0;
      if (slot->iterations + 1 == is.rules.iterations) flags |= LAST;
      atomic_min(&oldest, (uint)min(slot->frame - before.first_unfinished, (ulong)UINT_MAX));
    }
    all_flags[index] = flags;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    const ulong next_frame = min(before.next_frame + vacant, available);
    const struct StreamedCounters after = {min(before.first_unfinished + oldest, next_frame),
                                           next_frame, leaving, next_frame - before.next_frame};
    *counters = after;
  }
}

// Goes through a list's slots and the runs of `count` things. Neighbouring work-items have the same
// run of neighbouring slots.
#define FOR_EACH_RUN(list, length, count)                                   \
  for (uint item = get_global_id(0), index, first;                          \
       (length) != 0 && (first = item / (length) * REFILL_RUN) < (count) && \
       (index = (list)[item % (length)], true);                             \
       item += get_global_size(0))

INLINE float prior_of(const Batch* batch, ulong frame, int source, float gain, uint* nans) {
  const float llr = llrs_from(batch, FRAME_OF(batch, input, frame), (int4)source, gain).x;
  *nans += isnan(llr) ? 1 : 0;
  return bounded_llr(llr) * LOG2E;
}

kernel void write_bits(const struct StreamedFacts is, BATCH_PARAMETERS,
                       global const struct StreamedSlot* slots, global const uint* lists,
                       global const struct StreamedCounters* counters,
                       global const Value* posteriors) {
  const Batch batch = BATCH;
  const uint length = counters->leaving;
  FOR_EACH_RUN (lists, length, batch.is.selected) {
    uint byte = 0;
#pragma unroll
    for (uint i = 0; i < REFILL_RUN; ++i) {
      const uint variable = selected_variable(&batch, min(first + i, batch.is.selected - 1));
      byte = 2 * byte + (load_value(posteriors, (size_t)variable * is.slots + index) < 0);
    }
    FRAME_OF(&batch, bits, slots[index].leaving_frame)
    [first / REFILL_RUN] = byte & 0xFF00 >> min(batch.is.selected - first, 8u);
  }
}

// For soft output, and for variables that are in no check, and so can be undecided unnoticed.
kernel void write_variables(const struct StreamedFacts is, BATCH_PARAMETERS,
                            global const struct StreamedSlot* slots, global const uint* lists,
                            global const struct StreamedCounters* counters,
                            global const Value* posteriors, global const int* sources) {
  const Batch batch = BATCH;
  const uint length = counters->leaving;
  FOR_EACH_RUN (lists, length, is.n) {
    const ulong frame = slots[index].leaving_frame;
    const float output_gain = slots[index].leaving_output_gain;
    for (uint variable = first; variable < min(first + REFILL_RUN, is.n); ++variable) {
      const float posterior = clamp(load_value(posteriors, (size_t)variable * is.slots + index),
                                    -LARGEST_POSTERIOR, LARGEST_POSTERIOR);
      if (posterior == 0 && batch.outcomes) OUTCOME_OF(&batch, frame)->ok = 0;
      if (batch.soft)
        FLOATS_OF(&batch, soft, frame)[variable] = soft_output_of(posterior * LN2, output_gain);
      const int source = sources[variable];
      if (!batch.extrinsic || source < 0) continue;
      uint nans = 0;
      const float prior =
          as_stored(prior_of(&batch, frame, source, slots[index].leaving_gain, &nans));
      FLOATS_OF(&batch, extrinsic, frame)
      [source] = soft_output_of((posterior - prior) * LN2, output_gain);
    }
  }
}

// A work-group for each slot that may be entered.
kernel void fit_scales(const struct StreamedFacts is, BATCH_PARAMETERS,
                       global struct StreamedSlot* slots, global const uint* lists,
                       global const struct StreamedCounters* counters) {
  const Batch batch = BATCH;
  local struct Fit fit;
  for (uint entry = get_group_id(0); entry < counters->entering; entry += get_num_groups(0)) {
    global struct StreamedSlot* const slot = slots + lists[is.slots + entry];
    const float2 scale = scale_of_frame(&batch, slot->frame, &fit);
    if (get_local_id(0) == 0) {
      slot->gain = scale.x;
      slot->output_gain = scale.y;
    }
  }
}

// `priors` is for flooding only.
kernel void read_values(const struct StreamedFacts is, BATCH_PARAMETERS,
                        global struct StreamedSlot* slots, global const uint* lists,
                        global const struct StreamedCounters* counters, global Value* posteriors,
                        global Value* priors, global const int* sources) {
  const Batch batch = BATCH;
  const uint length = counters->entering;
  FOR_EACH_RUN (lists + is.slots, length, is.n) {
    const ulong frame = slots[index].frame;
    const float gain = slots[index].gain;
    uint nans = 0;
    float values[REFILL_RUN];
#pragma unroll
    for (uint i = 0; i < REFILL_RUN; ++i)
      values[i] =
          prior_of(&batch, frame, first + i < is.n ? sources[first + i] : NOT_SENT, gain, &nans);
#pragma unroll
    for (uint i = 0; i < REFILL_RUN; ++i) {
      if (first + i >= is.n) continue;
      store_value(posteriors, (size_t)(first + i) * is.slots + index, values[i]);
      if (priors) store_value(priors, (size_t)(first + i) * is.slots + index, values[i]);
    }
    if (nans != 0) atomic_add(&slots[index].nans, nans);
  }
}

// `rows` is filled up to whole runs.
kernel void read_syndromes(const struct StreamedFacts is, BATCH_PARAMETERS,
                           global const struct StreamedSlot* slots, global const uint* lists,
                           global const struct StreamedCounters* counters, global uchar* syndromes,
                           global const uint* rows) {
  const Batch batch = BATCH;
  const uint length = counters->entering;
  FOR_EACH_RUN (lists + is.slots, length, is.m) {
    global const uchar* const syndrome = FRAME_OF(&batch, syndromes, slots[index].frame);
    uint bits[REFILL_RUN];
#pragma unroll
    for (uint i = 0; i < REFILL_RUN; ++i) bits[i] = get_bit(syndrome, rows[first + i]);
#pragma unroll
    for (uint i = 0; i < REFILL_RUN; ++i) {
      if (first + i < is.m) syndromes[(size_t)(first + i) * is.slots + index] = bits[i];
    }
  }
}
