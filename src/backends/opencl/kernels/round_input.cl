// From the caller's values to slots: scaling, rate recovery and HARQ.

kernel void sum_blocks(BLOCK_PARAMETERS, local float2* room) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  const float2 sum = sum_magnitudes(&batch, FRAME_OF(&batch, input, block.frame),
                                    block.run.first_sent, run.sent, room);
  if (get_local_id(0) == 0) ((global float2*)(memory + job.magnitudes_at))[in_job(&block)] = sum;
}

// A work-item takes a frame. The rule is that of plan/harq_state.hpp.
kernel void set_gains(const struct BatchFacts batch, const struct JobFacts job,
                      global uchar* memory, global uchar* harq) {
  const size_t frame = get_global_id(0);
  if (frame >= batch.frames) return;
  float2 sum = 0;
  for (uint i = 0; i < job.blocks; ++i)
    sum += ((global float2*)(memory + job.magnitudes_at))[frame * job.blocks + i];
  global float* const scale = harq ? (global float*)(harq + job.harq_scales_at) + frame : 0;
  const float first_scale = harq && !job.harq_is_fresh ? *scale : 0;
  const float gain =
      !batch.auto_scale
          ? batch.gain
          : gain_for(first_scale != 0 ? copysign(first_scale, batch.gain) : batch.gain, sum);
  ((global float*)(memory + job.gains_at))[frame] = gain;
  if (harq)
    *scale = first_scale == 0 && sum.y > 0 ? bounded_llr(fabs(gain) * sum.x / sum.y) : first_scale;
}

// While fillers go in, a turbo code's first encoder stays at zero.
INLINE bool is_known_zero(const Block* block, uint variable) {
  if (block->job.is_turbo) return variable < 3 * block->run.fillers && variable % 3 != 2;
  return variable - block->run.first_filler < block->run.fillers;
}

kernel void fill_slots(BLOCK_PARAMETERS) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  local uint all_nans;
  if (get_local_id(0) == 0) all_nans = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const bool has_earlier = harq && !job.harq_is_fresh;
  const bool passed = has_earlier && harq[job.harq_passed_at + in_job(&block)];
  global float* const sums = harq && !passed ? (global float*)(harq + job.harq_soft_at) +
                                                   (size_t)block.frame * job.variables +
                                                   block.run.first_variable
                                             : 0;
  const float gain = gain_of(&block);

  uint nans = 0;
  FOR_EACH_BELOW(variable, run.slots.variables) {
    float sum = sums && has_earlier ? sums[variable] : 0;
    FOR_EACH_TAKEN(&block, variable) {
      const float llr = sent_llr(&block, sent_index(&block, taken), gain);
      nans += isnan(llr) ? 1 : 0;
      sum += bounded_llr(llr);
    }
    sum = is_known_zero(&block, variable) ? CERTAIN_LLR : bounded_llr(sum);
    if (sums) sums[variable] = sum;
    llrs_of(&block)[variable] = sum;
  }
  FOR_EACH_BELOW(byte, passed ? (run.slots.k + 7) / 8 : 0)
  bits_of(block.slot)[byte] = harq_bits(&block)[byte];
  if (nans != 0) atomic_add(&all_nans, nans);
  barrier(CLK_LOCAL_MEM_FENCE);
  const SlotState state = {1, run.fillers, all_nans, passed, 0, 0, 0, 0};
  if (get_local_id(0) == 0) *state_of(block.slot) = state;
}
