// The stages of a code block, in their order. A kernel decodes between the two lists, and then
// `end_frame` comes last.
#pragma once

#include "stages/evidence.h"
#include "stages/joining.h"
#include "stages/outer_code.h"
#include "stages/recovery.h"
#include "stages/repeats.h"
#include "stages/scrambling.h"
#include "stages/variables.h"
#include "stages/verdict.h"

// Each entry has the stage's function, and the type of the memory that its group shares.
#define STAGES_BEFORE_DECODING(X) \
  X(convert_input, NoRoom)        \
  X(descramble, NoRoom)           \
  X(recover, Fit)

#define STAGES_AFTER_DECODING(X)     \
  X(judge_block, VerdictRoom)        \
  X(test_short_crc, VerdictRoom)     \
  X(apply_outer_code, OuterCodeRoom) \
  X(require_evidence, EvidenceRoom)  \
  X(settle_repeat, RepeatRoom)       \
  X(encode_variables, EncoderRoom)   \
  X(write_soft_output, NoRoom)       \
  X(scramble_output, NoRoom)         \
  X(descramble_message, NoRoom)      \
  X(join_block, JoinRoom)

#define ALL_STAGES(X) STAGES_BEFORE_DECODING(X) STAGES_AFTER_DECODING(X) X(end_frame, FrameRoom)

COMMON_BEGIN

// A set of stages is a sum of their bits.
#define NUMBER_STAGE(name, Room) name##_stage,
enum StageNumber { ALL_STAGES(NUMBER_STAGE) STAGE_COUNT };  // NOLINT(performance-enum-size)
#define STAGE(name) (1U << COMMON_NAME(name##_stage))

// The stages that a job needs for any of its blocks. Codes and kernels add their own.
COMMON uint stages_of_job(const struct JobFacts job, const struct InputFormat format, bool soft,
                          bool has_sent_flips) {
  const bool is_scrambled = job.frame.is_scrambled != 0 || has_sent_flips;
  uint stages = STAGE(recover) | STAGE(join_block) | STAGE(end_frame);
  if (format.probabilities != 0 || format.encoding == ENCODING_BITS) stages |= STAGE(convert_input);
  if (job.has_earlier != 0) stages |= STAGE(settle_repeat);
  if (job.selection > SELECTS_MESSAGE || (soft && job.has_earlier != 0))
    stages |= STAGE(encode_variables);
  if (soft) stages |= STAGE(write_soft_output);
  if (is_scrambled) stages |= STAGE(convert_input) | STAGE(descramble);
  if (is_scrambled && (soft || job.selection == SELECTS_SENT)) stages |= STAGE(scramble_output);
  return stages;
}

COMMON_END
