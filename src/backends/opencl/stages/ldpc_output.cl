// What follows the iterations of an LDPC block: its outer code, soft output, and encoding again.

// The steps are those of codes/outer/bch_decoder.hpp.
typedef struct {
  uint t;
  uint parity_bits;
  uint order;
  global const ushort* powers;
  global const ushort* logarithms;
  // Three words for each byte, with the highest power in the top bit of the first.
  global const ulong* byte_steps;
} Bch;

#define BCH_TERMS (2 * BCH_MOST_ERRORS + 1)

INLINE uint field_product(const Bch* bch, uint a, uint b) {
  return a == 0 || b == 0 ? 0 : bch->powers[(bch->logarithms[a] + bch->logarithms[b]) % bch->order];
}

// A block's k is whole bytes.
void find_syndromes(const Bch* bch, global const uchar* bits, uint k, ushort* syndromes) {
  ulong3 remainder = 0;
  for (uint byte = 0; byte < k / 8; ++byte) {
    const ulong3 step = vload3(remainder.x >> 56 ^ bits[byte], bch->byte_steps);
    remainder = (remainder << 8 | (ulong3)(remainder.yz >> 56, 0)) ^ step;
  }
  for (uint i = 0; i < bch->parity_bits; ++i) {
    if (((i < 64 ? remainder.x : i < 128 ? remainder.y : remainder.z) >> (63 - i % 64) & 1) == 0)
      continue;
    for (uint j = 0; j < 2 * bch->t; ++j)
      syndromes[j] ^= bch->powers[(j + 1) * (bch->order - 1 - i) % bch->order];
  }
}

// Berlekamp and Massey's algorithm. Returns the degree.
uint find_locator(const Bch* bch, const ushort* syndromes, local ushort* locator) {
  ushort earlier[BCH_TERMS] = {1};
  for (uint i = 0; i < BCH_TERMS; ++i) locator[i] = i == 0;
  uint earlier_discrepancy = 1;
  uint degree = 0;
  for (uint step = 0, gap = 1; step < 2 * bch->t; ++step, ++gap) {
    uint discrepancy = 0;
    for (uint i = 0; i <= degree; ++i)
      discrepancy ^= field_product(bch, locator[i], syndromes[step - i]);
    if (discrepancy == 0) continue;
    const uint factor = field_product(
        bch, discrepancy,
        bch->powers[(bch->order - bch->logarithms[earlier_discrepancy]) % bch->order]);
    const bool grows = 2 * degree <= step;
    // From the top, so that each earlier term is used before it is replaced.
    for (uint i = BCH_TERMS; i-- > 0;) {
      const ushort before = locator[i];
      if (i >= gap) locator[i] ^= field_product(bch, factor, earlier[i - gap]);
      if (grows) earlier[i] = before;
    }
    if (!grows) continue;
    degree = step + 1 - degree;
    earlier_discrepancy = discrepancy;
    gap = 0;
  }
  return degree;
}

// Its verdict is then the block's.
kernel void apply_outer_code(BLOCK_PARAMETERS, uint t, uint parity_bits, uint order,
                             global const ushort* powers, global const ushort* logarithms,
                             global const ulong* byte_steps) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  const Bch bch = {t, parity_bits, order, powers, logarithms, byte_steps};
  local ushort locator[BCH_TERMS];
  local uint degree;
  local uint found;
  local uint wrong[BCH_MOST_ERRORS];
  global uchar* const bits = bits_of(block.workspace);
  global BlockState* const state = state_of(block.workspace);
  const uint k = run.workspaces.k;
  if (get_local_id(0) == 0) {
    ushort syndromes[BCH_TERMS] = {0};
    find_syndromes(&bch, bits, k, syndromes);
    degree = find_locator(&bch, syndromes, locator);
    found = 0;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  // Undecided bits read as zeros, which are a codeword.
  const bool within_reach = degree <= t && state->undecided <= t;
  FOR_EACH_BELOW(bit, within_reach && degree != 0 ? k : 0) {
    uint value = 1;
    for (uint i = 1; i <= degree; ++i) {
      if (locator[i] != 0)
        value ^= powers[(logarithms[locator[i]] + i * (order + 1 + bit - k)) % order];
    }
    if (value == 0 && bit >= run.first_content) wrong[atomic_inc(&found)] = bit;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  const bool holds = within_reach && found == degree;
  for (uint i = 0; holds && i < found; ++i) bits[wrong[i] / 8] ^= 0x80 >> wrong[i] % 8;
  state->unsatisfied = holds ? 0 : max(state->unsatisfied, 1u);
}

// A step is its target's column and shift, and the end of its terms. The word, with a byte for each
// bit, takes the LLRs' place. For a staircase, its parity is still to be summed up.
INLINE global uchar* encode_steps(const Block* block, global const uchar* bits, uint z,
                                  global const uint* steps, uint step_count,
                                  global const uint2* terms) {
  global uchar* const word = (global uchar*)llrs_of(block);
  global uchar* const lane_sums = word + block->run.workspaces.variables;
  FOR_EACH_BELOW(i, block->run.workspaces.k) word[i] = get_bit(bits, i);
  FOR_EACH_BELOW(lane, z) lane_sums[lane] = 0;
  for (uint index = 0; index < step_count; ++index) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    const uint3 step = vload3(index, steps);
    FOR_EACH_BELOW(lane, z) {
      uint sum = 0;
      for (uint term = index == 0 ? 0 : steps[3 * index - 1]; term < step.z; ++term)
        sum ^= word[terms[term].x * z + (lane + terms[term].y) % z];
      word[step.x * z + (lane + step.y) % z] = sum;
      lane_sums[lane] ^= sum;
    }
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  return word;
}

// No code with HARQ is a staircase.
kernel void settle_ldpc_repeats(BLOCK_PARAMETERS, uint z, global const uint* steps, uint step_count,
                                global const uint2* terms) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  local struct Agreement agreement;
  local uint is_new;
  if (!state_of(block.workspace)->repeats) return;
  settle_repeat(&block, encode_steps(&block, harq_bits(&block), z, steps, step_count, terms),
                &agreement, &is_new);
}

kernel void write_ldpc_variables(BLOCK_PARAMETERS, uint z, uint staircase, global const uint* steps,
                                 uint step_count, global const uint2* terms) {
  const Batch batch = BATCH;
  const Block block = BLOCK(&batch);
  write_posteriors(&block);
  if (!needs_encoding(&block)) return;
  global const uchar* const word =
      encode_steps(&block, bits_of(block.workspace), z, steps, step_count, terms);
  global const uchar* const lane_sums = word + run.workspaces.variables;
  const uint k = run.workspaces.k;
  FOR_EACH_BELOW(i, staircase ? k : run.workspaces.variables) write_encoded_bit(&block, i, word[i]);
  FOR_EACH_BELOW(lane, staircase ? z : 0) {
    uint running = 0;
    for (uint earlier = 0; earlier < lane; ++earlier) running ^= lane_sums[earlier];
    for (uint row = 0; row < step_count; ++row)
      write_encoded_bit(&block, k + lane * step_count + row, running ^= word[k + row * z + lane]);
  }
}
