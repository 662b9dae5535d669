// How a round describes its code blocks to the stages, on every device. Offsets are in bytes, and
// count from the start of the round's memory unless they say otherwise.
#pragma once

#include "codes/frame_facts.h"
#include "codes/turbo/trellis.h"
#include "plan/input.h"

COMMON_BEGIN

// The layout of the public Outcome.
struct FrameOutcome {
  uint ok;
  uint iterations;
  uint unsatisfied;
  uint nans;
};

// What the stages and the kernel tell one another about a block.
struct __attribute__((aligned(32))) BlockState {
  // What a sum of 1 comes to in the workspace of CUDA's turbo kernel.
  float units;
  // The frame's `input_gain`, what the sums were then multiplied by, and the gain of soft output.
  float input_gain;
  float factor;
  float output_gain;
  uint fillers;
  uint nans;
  // 1 if an earlier transmission gave the bits, so that there is nothing to decode.
  uint passed;
  // 1 if earlier ones gave the whole frame, so that this one is decoded alone and compared.
  uint repeats;
  uint iterations;
  uint unsatisfied;
  // Message bits whose posterior is exactly 0. Only an outer code needs them counted.
  uint undecided;
  uint is_from_osd;
  // Where a kernel for plain matrices leaves its outcome.
  struct FrameOutcome of_matrix;
};

// The memory that like blocks have during their round, one workspace after another. In each, the
// state is followed by the k packed decisions and at least four spare bytes.
struct Workspaces {
  ulong at INITIALLY(0);
  uint bytes INITIALLY(0);
  uint count INITIALLY(0);
  // These count from the start of a workspace. The LLRs are in the kernel's own format, and the
  // posteriors are floats.
  uint state_at INITIALLY(0);
  uint llrs_at INITIALLY(0);
  uint posteriors_at INITIALLY(0);
  // As in CodeBlock. The CRC is the one that stops the kernel, by its place in the enum.
  uint k INITIALLY(0);
  uint variables INITIALLY(0);
  uint crc INITIALLY(0);
  // Whether the kernel must give posteriors.
  uint soft INITIALLY(0);
  // The subwindows that a turbo window's first metrics are run through before it gets them.
  uint warm_up INITIALLY(0);
  // As in Batch.
  uint iterations INITIALLY(0);
  // How far past the LLRs the stages put their word. With 0, it takes their place.
  uint word_offset INITIALLY(0);
};

#define LDPC_BLOCK 0
#define TURBO_BLOCK 1

// Like blocks that follow one another in each frame of a job. Most fields are those of the first
// one's CodeBlock.
struct Segment {
  // They lie frame after frame.
  struct Workspaces workspaces;
  // The sum of the bits of the stages that these blocks need.
  uint stages;
  uint kind;
  // Its place among the blocks of a frame, and how many of those it has.
  uint first_index;
  uint blocks;
  // Without a table of places, the circular buffer has the variables from `first_in_buffer` on in
  // order, but for `gap` fillers that end at k.
  uint first_in_buffer;
  uint gap;
  uint buffer_size;
  uint start;
  uint sent;
  uint columns;
  uint fillers;
  uint first_filler;
  uint first_content;
  uint first_sent;
  uint first_variable;
  // The block's share of the message and its CRC.
  uint first_payload_bit;
  uint payload_bits;
  // The variables that the scale is fitted to. Fillers count as unsent.
  uint first_fitted;
  struct FitSizes fitted;
  uint crc;
  uint has_padding;
  uint flushes;
};

// A sum of a block row's circulants, whose terms follow those of the row before.
struct CirculantRow {
  // For an encoder, the block that the sum gives.
  uint column;
  uint shift;
  uint end_of_terms;
};

// The start of a code's tables. Offsets count from here, and one of 0 means that there is none.
struct CodeTables {
  // A turbo code's encoder and interleaver.
  struct Trellis trellis;
  uint interleaver_at;
  // An LDPC code's size of blocks, and its CirculantRows: first the encoder's steps, and then the
  // rows that test the message, unless those are all its rows. A term is a column and a shift.
  uint z;
  uint staircase;
  uint encoder_steps;
  uint tested_rows;
  uint rows_at;
  uint terms_at;
  uint bch_at;
  // As in CodeBlock.
  uint message_flips_at;
  uint sent_flips_at;
};

// What a block leaves for the end of its frame.
struct BlockResult {
  uint iterations;
  uint unsatisfied;
  uint nans;
  uint remainder;
  // Whether HARQ may keep it.
  uint passed;
  // If its payload starts within a byte of the message: that byte, and its own bits of it.
  uint shared_byte;
  uint shared_bits;
  uint is_from_osd;
};

// Which bits a job wants.
#define SELECTS_NOTHING 0
#define SELECTS_MESSAGE 1
#define SELECTS_VARIABLES 2
#define SELECTS_SENT 3

struct JobFacts {
  // Arrays that lie frame after frame: each block's result, the input as float LLRs, and a byte for
  // each selected bit. The last two are there only for the stages that use them.
  ulong results_at;
  ulong converted_at;
  ulong unpacked_at;
  // As in HarqValues. They count from the start of the job's HARQ buffer.
  ulong harq_sums_at;
  ulong harq_passed_at;
  ulong harq_bits_at;
  // Whether that buffer holds earlier transmissions. If not, it is written without being read.
  uint has_earlier;
  uint selection;
  uint selected;
  struct FrameFacts frame;
};

COMMON GLOBAL uchar* workspace_at(GLOBAL uchar* memory, const struct Workspaces workspaces,
                                  size_t index) {
  return memory + workspaces.at + index * workspaces.bytes;
}

COMMON GLOBAL struct BlockState* state_at(GLOBAL uchar* memory, const struct Workspaces workspaces,
                                          size_t index) {
  return (GLOBAL struct BlockState*)(workspace_at(memory, workspaces, index) + workspaces.state_at);
}

COMMON GLOBAL uchar* bits_after(GLOBAL struct BlockState* state) {
  return (GLOBAL uchar*)(state + 1);
}

COMMON_END
