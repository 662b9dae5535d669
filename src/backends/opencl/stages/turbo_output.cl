// What follows a turbo block's iterations: its soft output, its bits encoded again, and the
// comparisons of those with the input.

// The word, with a byte for each variable, takes the LLRs' place. The whole work-group calls this.
INLINE global const uchar* encode_bits(const Block* block, global const uchar* bits,
                                       global const ushort* interleaver) {
  global uchar* const word = (global uchar*)llrs_of(block);
  const uint k = block->run.workspaces.k;
  FOR_EACH_BELOW(encoder, 2) {
    for (uint step = 0, state = 0; step < k + TAIL_STEPS; ++step) {
      // In the tail, the feedback as input drives the register to zero.
      const uint input =
          step < k ? get_bit(bits, encoder == 0 ? step : interleaver[step]) : feedback(state);
      const uint first = step < k ? 3 * step : tail_input(k, encoder, step - k);
      if (step >= k || encoder == 0) word[first] = input;
      word[first + 1 + (step < k ? encoder : 0)] = parity_of(state, input);
      state = next_state(state, input);
    }
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  return word;
}

// As stages/evidence.h has it.
kernel void require_evidence(BLOCK_PARAMETERS, global const ushort* interleaver) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  local int all[EVIDENCE_SCALES];
  global BlockState* const state = state_of(block.workspace);
  if (state->unsatisfied != 0) return;
  FOR_EACH_BELOW(scale, EVIDENCE_SCALES) all[scale] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  global const uchar* const word = encode_bits(&block, bits_of(block.workspace), interleaver);
  global const float* const sums = harq_sums(&block);
  int own[EVIDENCE_SCALES] = {0};
  uint nans = 0;
  FOR_EACH_BELOW(variable, run.workspaces.variables) {
    const float sum =
        sums ? sums[variable] : with_input(&block, variable, 0, state->input_gain, &nans);
    const float llr = is_known_zero(&block, variable) ? CERTAIN_LLR : sum * state->factor;
    for (int scale = 0; scale < EVIDENCE_SCALES; ++scale)
      own[scale] += evidence_of(word[variable] ? -llr : llr, scale);
  }
  for (int scale = 0; scale < EVIDENCE_SCALES; ++scale) atomic_add(&all[scale], own[scale]);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0 &&
      !beats_noise(max(max(all[0], all[1]), all[2]), run.workspaces.k + run.fillers))
    state->unsatisfied = 1;
}

kernel void settle_turbo_repeats(BLOCK_PARAMETERS, global const ushort* interleaver) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  local struct Agreement agreement;
  local uint is_new;
  if (!state_of(block.workspace)->repeats) return;
  settle_repeat(&block, encode_bits(&block, harq_bits(&block), interleaver), &agreement, &is_new);
}

kernel void write_turbo_variables(BLOCK_PARAMETERS, global const ushort* interleaver) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  global float* const posteriors = (global float*)(block.workspace + run.workspaces.posteriors_at);
  FOR_EACH_BELOW(filler, run.workspaces.soft ? run.fillers : 0)
  posteriors[3 * filler] = CERTAIN_LLR;
  barrier(CLK_GLOBAL_MEM_FENCE);
  write_posteriors(&block);
  if (!needs_encoding(&block)) return;
  global const uchar* const word = encode_bits(&block, bits_of(block.workspace), interleaver);
  FOR_EACH_BELOW(variable, run.workspaces.variables)
  write_encoded_bit(&block, variable, word[variable]);
}
