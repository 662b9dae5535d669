// From the blocks' decisions to the frames' bits and outcomes, and to what HARQ keeps. `tallies`
// has one for each frame of the round, which starts as zeros.

INLINE uint times_x(uint remainder, uint polynomial) {
  return remainder << 1 ^ (remainder & SIGN_BIT ? polynomial : 0);
}

// A byte of the message and its CRC, which starts in this block.
INLINE uint payload_byte(const Block* block, uint byte) {
  const struct BlockRun* const run = &block->run;
  global const uchar* const bits = bits_of(block->workspace);
  const uint from = 8 * byte - run->first_payload_bit + run->first_content;
  const uint two = bits[from / 8] << 8 | bits[min(from / 8 + 1, (run->workspaces.k - 1) / 8)];
  const uint own = two << from % 8 >> 8 & 0xFF;
  const uint end_bit = run->first_payload_bit + run->payload_bits;
  if (byte != end_bit / 8) return own;
  // Only NR cuts a frame within a byte, and its blocks start with their content.
  uint next = 0;
  if (!block->ends_the_run) {
    next = bits[block->batch->is.frames * run->workspaces.bytes];
  } else if (run->first_index + 1 != block->job.blocks) {
    next = block->memory[run->next_bits_at + (size_t)block->frame * run->next_workspace_bytes];
  }
  return (own & 0xFF00 >> end_bit % 8) | next >> end_bit % 8;
}

// The share that the bytes from `first` to `end` have in the transport block's remainder. `powers`
// has x^(8 n) for n below CRC_POWERS, and then for CRC_POWERS times each of those.
INLINE uint share_of_remainder(const Block* block, uint first, uint end,
                               global const uint* powers) {
  const uint polynomial = block->job.crc_polynomial;
  const uint after = block->job.payload_bytes - end;
  uint weight = 0;
  for (uint bit = 0, low = powers[after % CRC_POWERS]; bit < block->job.crc_length;
       ++bit, low <<= 1)
    weight = times_x(weight, polynomial) ^
             (low & SIGN_BIT ? powers[CRC_POWERS + after / CRC_POWERS] : 0);
  uint remainder = 0;
  for (uint byte = first; byte < end; ++byte) {
    const uint value = payload_byte(block, byte);
    for (uint mask = 0x80; mask != 0; mask >>= 1)
      remainder = times_x(remainder, polynomial) ^ (value & mask ? weight : 0);
  }
  return remainder;
}

kernel void join_blocks(BLOCK_PARAMETERS, global struct FrameTally* tallies,
                        global const uint* crc_powers) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  global struct FrameTally* const tally = tallies + job.first_frame + block.frame;
  const uint first = (block.run.first_payload_bit + 7) / 8;
  const uint bytes = (block.run.first_payload_bit + run.payload_bits + 7) / 8 - first;
  FOR_EACH_BELOW(i, batch.bits && batch.is.selects_message ? bytes : 0) {
    if (first + i < batch.is.bits.stride)
      FRAME_OF(&batch, bits, block.frame)[first + i] = payload_byte(&block, first + i);
  }
  const uint own = get_local_id(0);
  // A single block has already been checked by the transport block's CRC.
  if (job.blocks > 1) {
    atomic_xor(&tally->remainder,
               share_of_remainder(&block, first + own * bytes / get_local_size(0),
                                  first + (own + 1) * bytes / get_local_size(0),
                                  crc_powers + job.crc_kind * 2 * CRC_POWERS));
  }
  if (own != 0) return;
  const BlockState state = *state_of(block.workspace);
  atomic_max(&tally->iterations, state.iterations);
  atomic_add(&tally->unsatisfied, state.unsatisfied);
  atomic_add(&tally->nans, state.nans);
  if (batch.blocks_ok)
    FRAME_OF(&batch, blocks_ok, block.frame)[block.run.first_index] = state.unsatisfied == 0;
}

// A work-group takes a frame.
kernel void end_frames(BATCH_PARAMETERS, const struct JobFacts job, global const uchar* memory,
                       global const struct FrameTally* tallies) {
  const Batch batch = BATCH;
  const size_t frame = get_group_id(0);
  const struct FrameTally tally = tallies[job.first_frame + frame];
  const uint unsatisfied = tally.unsatisfied + (tally.remainder != 0);
  const Outcome outcome = {unsatisfied == 0, tally.iterations, unsatisfied, tally.nans};
  if (get_local_id(0) == 0 && batch.outcomes) *OUTCOME_OF(&batch, frame) = outcome;
  global const uchar* const unpacked = memory + job.unpacked_at + frame * batch.is.selected;
  FOR_EACH_BELOW(byte, job.has_unpacked ? batch.is.bits.stride : 0) {
    uint value = 0;
    for (uint i = 8 * byte; i < 8 * byte + 8; ++i)
      value = 2 * value + (i < batch.is.selected && unpacked[i]);
    FRAME_OF(&batch, bits, frame)[byte] = value;
  }
}

// Only a CRC lets a block pass. If all passed and the whole still fails, one of them is wrong.
kernel void remember_blocks(BLOCK_PARAMETERS, global const struct FrameTally* tallies) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  const struct FrameTally tally = tallies[job.first_frame + block.frame];
  const bool distrust = tally.unsatisfied == 0 && tally.remainder != 0;
  const bool passed =
      state_of(block.workspace)->unsatisfied == 0 && !distrust && run.workspaces.has_crc;
  FOR_EACH_BELOW(byte, job.harq_block_bytes)
  harq_bits(&block)[byte] =
      passed && 8 * byte < run.workspaces.k ? bits_of(block.workspace)[byte] : 0;
  if (get_local_id(0) == 0) harq[job.harq_passed_at + in_job(&block)] = passed;
}
