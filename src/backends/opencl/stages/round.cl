// Finding one's way in a job. A work-group takes one block of a run, in one frame.

// `memory` is the round's. `harq` and `places` may be null.
#define BLOCK_PARAMETERS                                                                        \
  BATCH_PARAMETERS, const struct JobFacts job, const struct BlockRun run, global uchar *memory, \
      global uchar *harq, global const ushort *places
#define BLOCK(batch) block_of(batch, job, run, memory, harq, places)

typedef struct {
  const Batch* batch;
  struct JobFacts job;
  // Its fields are this block's own.
  struct BlockRun run;
  global uchar* memory;
  global uchar* harq;
  global const ushort* places;
  uint frame;
  bool ends_the_run;
  global uchar* workspace;
} Block;

INLINE Block block_of(const Batch* batch, const struct JobFacts job, struct BlockRun run,
                      global uchar* memory, global uchar* harq, global const ushort* places) {
  const uint frame = get_group_id(0) / run.blocks;
  const uint later = get_group_id(0) % run.blocks;
  run.first_index += later;
  run.first_workspace += later * batch->is.frames;
  run.first_sent += later * run.sent;
  run.first_variable += later * run.workspaces.variables;
  run.first_payload_bit += later * run.payload_bits;
  const Block block = {batch,
                       job,
                       run,
                       memory,
                       harq,
                       places,
                       frame,
                       later + 1 == run.blocks,
                       workspace_at(memory, run.workspaces, run.first_workspace + frame)};
  return block;
}

INLINE size_t in_job(const Block* block) {
  return (size_t)block->frame * block->job.blocks + block->run.first_index;
}
INLINE global float* llrs_of(const Block* block) {
  return (global float*)(block->workspace + block->run.workspaces.llrs_at);
}
INLINE global uchar* harq_bits(const Block* block) {
  return block->harq + block->job.harq_bits_at + in_job(block) * block->job.harq_block_bytes;
}

// The block's sums in the job's HARQ buffer, or null.
INLINE global float* harq_sums(const Block* block) {
  if (!block->harq) return 0;
  return (global float*)(block->harq + block->job.harq_soft_at) +
         (size_t)block->frame * block->job.variables + block->run.first_variable;
}

INLINE bool is_known_zero(const Block* block, uint variable) {
  return is_known_by_fillers(block->job.is_turbo, block->run.first_filler, block->run.fillers,
                             variable);
}

// The first of the bits taken from the buffer to carry the variable. There is another in each lap.
// For a variable outside the buffer, it is past any of them.
INLINE uint first_taken(const Block* block, uint variable) {
  const struct BlockRun* const run = &block->run;
  const uint place = block->places                ? block->places[variable]
                     : variable >= run->after_gap ? variable - run->gap - run->first_in_buffer
                     : variable + run->gap < run->after_gap ? variable - run->first_in_buffer
                                                            : UINT_MAX;
  if (place >= run->buffer_size) return SIGN_BIT;
  return place < run->start ? place + run->buffer_size - run->start : place - run->start;
}

// In the frame.
INLINE uint sent_index(const Block* block, uint taken) {
  if (block->run.columns == 1) return block->run.first_sent + taken;
  const uint rows = block->run.sent / block->run.columns;
  return block->run.first_sent + taken % rows * block->run.columns + taken / rows;
}

#define FOR_EACH_TAKEN(block, variable)                                      \
  for (uint taken = first_taken(block, variable); taken < (block)->run.sent; \
       taken += (block)->run.buffer_size)

// Before any gain. It may be NaN or infinite.
INLINE float sent_value(const Block* block, uint sent) {
  return input_llr(block->batch, FRAME_OF(block->batch, input, block->frame), sent);
}

// Adds what this transmission has for the variable, times its `input_gain`. Fillers get 0.
INLINE float with_input(const Block* block, uint variable, float sum, float gain, uint* nans) {
  FOR_EACH_TAKEN(block, variable) {
    const float value = sent_value(block, sent_index(block, taken)) * gain;
    *nans += isnan(value) ? 1 : 0;
    sum += bounded_sum(value);
  }
  return is_known_zero(block, variable) ? 0 : bounded_sum(sum);
}

// A block that passed earlier is certain at the input's own scale.
INLINE void write_soft(const Block* block, uint variable, float posterior) {
  const Batch* const batch = block->batch;
  global const BlockState* const state = state_of(block->workspace);
  const float output_gain = state->passed ? 1 : state->output_gain;
  if (batch->soft) FLOATS_OF(batch, soft, block->frame)
  [block->run.first_variable + variable] = soft_output_of(posterior, output_gain);
  if (!batch->extrinsic) return;
  const float factor = state->factor * (state->passed ? state->output_gain : 1);
  global float* const extrinsics = FLOATS_OF(batch, extrinsic, block->frame);
  FOR_EACH_TAKEN(block, variable) {
    const uint sent = sent_index(block, taken);
    const float llr = bounded_llr(sent_value(block, sent) * state->input_gain * factor);
    extrinsics[sent] = soft_output_of(posterior - llr, output_gain);
  }
}

INLINE bool is_certain(const Block* block) {
  return block->run.workspaces.soft && state_of(block->workspace)->passed;
}
INLINE bool needs_encoding(const Block* block) {
  return block->job.has_unpacked || is_certain(block);
}

// The whole work-group calls this.
INLINE void write_posteriors(const Block* block) {
  if (!block->run.workspaces.soft || is_certain(block)) return;
  global const float* const posteriors =
      (global const float*)(block->workspace + block->run.workspaces.posteriors_at);
  FOR_EACH_BELOW(variable, block->run.workspaces.variables)
  write_soft(block, variable, posteriors[variable]);
}

// For a bit that comes from encoding the decisions again. In a block that passed earlier, that is
// its soft output too.
INLINE void write_encoded_bit(const Block* block, uint variable, uint bit) {
  if (is_certain(block)) write_soft(block, variable, bit ? -CERTAIN_LLR : CERTAIN_LLR);
  if (!block->job.has_unpacked) return;
  global uchar* const unpacked =
      block->memory + block->job.unpacked_at + (size_t)block->frame * block->batch->is.selected;
  if (block->job.selects_sent) {
    FOR_EACH_TAKEN(block, variable) unpacked[sent_index(block, taken)] = bit;
  } else {
    unpacked[block->run.first_variable + variable] = bit;
  }
}

// A further transmission of a frame that has passed has been decoded alone: see stages/repeats.h.
// The block gets its stored bits back, unless this is new data, with which its sums then start
// anew. `word` has a byte for each variable of the stored word. The whole work-group calls this.
INLINE void settle_repeat(const Block* block, global const uchar* word, local struct Agreement* all,
                          local uint* is_new) {
  global BlockState* const state = state_of(block->workspace);
  global float* const sums = harq_sums(block);
  global uchar* const bits = bits_of(block->workspace);
  const uint variables = block->run.workspaces.variables;
  const uint bytes = (block->run.workspaces.k + 7) / 8;
  const bool has_failed = state->unsatisfied != 0;
  uint nans = 0;
  FOR_EACH_BELOW(level, LEVELS) clear_level(all, level);
  if (get_local_id(0) == 0) *is_new = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  FOR_EACH_BELOW(byte, has_failed ? 0 : bytes) {
    if (bits[byte] != harq_bits(block)[byte]) atomic_or(is_new, 1);
  }
  FOR_EACH_BELOW(variable, has_failed ? variables : 0) {
    if (is_known_zero(block, variable)) continue;
    const float value = with_input(block, variable, 0, state->input_gain, &nans);
    const uint kind = kind_of_variable(block->job.is_turbo, block->run.workspaces.k, variable);
    atomic_add(&all->sent[kind][place_of_vote(value)], vote_of(value, word[variable]));
    atomic_add(&all->earlier[place_of_vote(sums[variable])],
               vote_of(sums[variable], word[variable]));
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0 && has_failed) *is_new = contradicts(all);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_BELOW(variable, *is_new ? variables : 0)
  sums[variable] = with_input(block, variable, 0, state->input_gain, &nans);
  FOR_EACH_BELOW(byte, *is_new ? 0 : bytes) bits[byte] = harq_bits(block)[byte];
  if (get_local_id(0) == 0 && !*is_new) {
    state->passed = 1;
    state->iterations = state->unsatisfied = 0;
  }
}
