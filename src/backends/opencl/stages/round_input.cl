// From the caller's values to workspaces: rate recovery, HARQ, and the scale of their sums.

kernel void fill_workspaces(BLOCK_PARAMETERS) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  local struct Fit fit;
  local float shared_gain;
  local uint all_nans;
  local uint blocks_passed;
  if (get_local_id(0) == 0) {
    all_nans = blocks_passed = 0;
    shared_gain = input_gain(&batch, block.frame);
    begin_fit(&fit, batch.is.scaling, 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool has_earlier = harq && !job.harq_is_fresh;
  const bool has_passed = has_earlier && harq[job.harq_passed_at + in_job(&block)];
  FOR_EACH_BELOW(i, has_passed ? job.blocks : 0) {
    if (harq[job.harq_passed_at + (size_t)block.frame * job.blocks + i]) atomic_inc(&blocks_passed);
  }
  // The sums of a block that has passed stay as they are.
  global float* const sums = has_passed ? 0 : harq_sums(&block);
  global const float* const earlier = has_earlier ? sums : 0;
  const float gain = shared_gain;
  uint nans = 0;
  while (!fit.is_done) {
    FOR_EACH_BELOW(i, sample_runs(run.fitted.count) * SAMPLE_RUN) {
      const uint start = start_of_run(i / SAMPLE_RUN, run.fitted.count);
      const uint variable = run.first_fitted + min(start + i % SAMPLE_RUN, run.fitted.count - 1);
      count_value(&fit, run.fitted, start,
                  with_input(&block, variable, earlier ? earlier[variable] : 0, gain, &nans));
    }
    advance_together(&fit, &batch, block.frame, run.fitted);
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  const float factor = fit.gain;
  nans = 0;
  FOR_EACH_BELOW(variable, run.workspaces.variables) {
    const float sum = with_input(&block, variable, earlier ? earlier[variable] : 0, gain, &nans);
    if (sums) sums[variable] = sum;
    llrs_of(&block)[variable] =
        is_known_zero(&block, variable) ? CERTAIN_LLR : bounded_llr(sum * factor);
  }
  const bool repeats = blocks_passed == job.blocks;
  const bool passed = has_passed && !repeats;
  FOR_EACH_BELOW(byte, passed ? (run.workspaces.k + 7) / 8 : 0)
  bits_of(block.workspace)[byte] = harq_bits(&block)[byte];
  if (nans != 0) atomic_add(&all_nans, nans);
  barrier(CLK_LOCAL_MEM_FENCE);
  const BlockState state = {
      1, gain, factor, fit.output_gain, run.fillers, all_nans, passed, repeats, 0, 0, 0, {0}};
  if (get_local_id(0) == 0) *state_of(block.workspace) = state;
}
