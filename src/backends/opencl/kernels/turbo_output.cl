// A turbo block's soft output, and its bits encoded again.

kernel void write_turbo_variables(BLOCK_PARAMETERS, global const ushort* interleaver) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  const uint k = run.slots.k;
  global float* const posteriors = (global float*)(block.slot + run.slots.posteriors_at);
  FOR_EACH_BELOW(filler, run.slots.soft ? run.fillers : 0) posteriors[3 * filler] = CERTAIN_LLR;
  barrier(CLK_GLOBAL_MEM_FENCE);
  write_posteriors(&block);
  FOR_EACH_BELOW(encoder, needs_encoding(&block) ? 2 : 0) {
    for (uint step = 0, state = 0; step < k + TAIL_STEPS; ++step) {
      // In the tail, the feedback as input drives the register to zero.
      const uint input = step < k
                             ? get_bit(bits_of(block.slot), encoder == 0 ? step : interleaver[step])
                             : feedback(state);
      const uint first = step < k ? 3 * step : tail_input(k, encoder, step - k);
      if (step >= k || encoder == 0) write_encoded_bit(&block, first, input);
      write_encoded_bit(&block, first + 1 + (step < k ? encoder : 0), parity_of(state, input));
      state = next_state(state, input);
    }
  }
}
