// The steps by which a thread block goes through the block rows, before its memory is laid out.
#pragma once

#include <vector>

#include "codes/graph/row_order.hpp"
#include "plan/qc/qc_types.hpp"

namespace parifold {

struct QcProgram {
  // Whole vec4s. Past the matrix's columns comes the certain one, and then those for copies.
  std::vector<Circulant> edges;
  std::uint32_t columns = 0;
  // The first vec4s, which are those of the updates, row after row.
  std::uint32_t message_vec4s = 0;
  // In `edges`: the last word of each copy, and whether lane 0 lacks its edge.
  std::vector<std::pair<std::size_t, bool>> flags;
  std::vector<QcStep> steps;
  std::vector<QcStep> tests;
};

QcProgram make_qc_program(const QuasiCyclic& matrix, const RowOrder& order);

// The circulants in each block column.
std::vector<std::size_t> column_degrees(const QuasiCyclic& matrix);

// A leaf is a last circulant without a shift, whose column no other has. This counts the
// leaves that are in the last rows and the last columns.
std::uint32_t count_leaves(const QuasiCyclic& matrix);
QcProgram program_without_leaves(QuasiCyclic matrix, const RowOrder& order, std::uint32_t leaves);

}  // namespace parifold
