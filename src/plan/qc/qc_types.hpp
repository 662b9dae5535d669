// How a GPU's thread block holds frames of a quasi-cyclic code in its on-chip memory.
//
// A thread runs one lane of every block row. It has a record of `pitch` bytes, with that lane's
// value in each block column. A value is two halves, for two frames, unless the code is too long
// for that. Small blocks are stacked: thread t has lane t / stacks of stack t % stacks. The records
// then form one ring for all stacks, so an edge is simply an offset round it from a thread's own.
#pragma once

#include <array>
#include <cstdint>

#include "core/portable.hpp"
#include "plan/ldpc/ldpc_types.hpp"
#include "plan/qc/qc_step.h"

namespace parifold {

// The frames of a thread block are the bits of a word.
constexpr std::uint32_t kMostCtaFrames = 32;
constexpr std::uint32_t kMostQcThreads = 512;
constexpr std::uint32_t kMostUnrolledThreads = 384;
// Offsets and messages are moved this many edges at a time, which is a vec4.
constexpr std::uint32_t kEdgesInVec4 = 4;
// A row's first messages are fetched while the row before it runs.
constexpr std::uint32_t kVec4sAhead = MOST_STEP_DEGREE / kEdgesInVec4;
// A value of the syndrome's columns has the bits of this many rows.
constexpr std::uint32_t kRowsInASyndromeColumn = 16;

// How the rows are gone through: by a list of steps, or as one of nr_base_graphs.hpp.
enum class QcVariant : std::uint8_t { table_two_frames, table_one_frame, nr_graph_1, nr_graph_2 };
inline constexpr std::array kQcVariants = {QcVariant::table_two_frames, QcVariant::table_one_frame,
                                           QcVariant::nr_graph_1, QcVariant::nr_graph_2};

constexpr bool is_table_driven(QcVariant variant) {
  return variant == QcVariant::table_two_frames || variant == QcVariant::table_one_frame;
}

using common::QcStep;

constexpr std::uint32_t kNoOffset = ~0U;

// Places and offsets are in bytes.
struct QcLayout {
  QcVariant variant = QcVariant::table_two_frames;
  std::uint32_t lanes = 0;
  std::uint32_t stacks = 0;
  std::uint32_t threads = 0;
  std::uint32_t frames = 0;
  std::uint32_t pitch = 0;

  // In a record. The certain column is infinite, and fills up vec4s.
  std::uint32_t first_column = 0;
  std::uint32_t certain_column = 0;
  std::uint32_t syndrome_columns = 0;

  // On the chip, after the records. The offsets, the steps and the tests are the program. An
  // unrolled variant has only offsets, and keeps them elsewhere.
  std::uint32_t offsets_at = 0;
  std::uint32_t steps_at = 0;
  std::uint32_t tests_at = 0;
  std::uint32_t messages_at = 0;
  std::uint32_t chip_bytes = 0;

  // The number of block rows. Each has one test step, and those are in the matrix's own order.
  std::uint32_t rows = 0;
  // The edge of the first row's test that lane 0 lacks.
  std::uint32_t open_edge = kNoOffset;
  // The vec4s of a table-driven variant's messages that are on the chip. The
  // others are in a page of device memory. Both parts have room for what is fetched past their end.
  std::uint32_t near_vec4s = 0;
  // The size of each part for 32 threads, or 0 if it holds nothing.
  std::uint32_t near_bytes = 0;
  std::uint32_t page_bytes = 0;

  std::uint32_t variables = 0;
  std::uint32_t sent = 0;
  // The difference between the check numbers of neighbouring lanes.
  std::uint32_t check_stride = 0;
};

// If neighbouring threads all started with the first value of their groups, they would meet in a
// few banks. The one with group `index` of `size` values starts with this one, and goes round.
PARIFOLD_PORTABLE constexpr std::uint32_t turn_of(std::uint32_t index, std::uint32_t size,
                                                  std::uint32_t stacks) {
  return index * size * stacks / 32 % size;
}

// Every pointer is in device memory. The places are those of the first stack.
struct QcTables {
  QcLayout layout;
  LdpcRules rules;
  const std::uint32_t* program = nullptr;
  // The places of the sent values, in their order, and then of all values that start as zero.
  const std::uint32_t* input_places = nullptr;
  std::uint32_t input_place_count = 0;
  const std::uint32_t* variable_places = nullptr;
  // The same two for threads that take 4 and 8 values at a time, each group turned by `turn_of`.
  const std::uint32_t* word_places = nullptr;
  const std::uint32_t* byte_places = nullptr;
  // For each row in the order of the updates, the check of lane 0.
  const std::uint32_t* first_checks = nullptr;
};

}  // namespace parifold
